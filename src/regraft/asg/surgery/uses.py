"""Where one file spells a variable, locals and quoted annotations included, which the graph leaves out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node as Syntax

from regraft.asg.scopes import scope_of
from regraft.asg.source import Edit, Source
from regraft.asg.surgery.layout import statement_of
from regraft.asg.syntax import IMPORTS, ancestors, bound_by, is_parameter, text, walk

FUNCTIONS = ("function_definition", "lambda")


@dataclass(frozen=True)
class Use:
    """`syntax` is the identifier, or the content of a string that names it."""

    file: str
    syntax: Syntax
    start: int
    end: int

    def spelled(self, name: str) -> Edit:
        return Edit(self.file, self.start, self.end, name)

    @property
    def line(self) -> int:
        return self.syntax.start_point.row + 1

    @property
    def expression(self) -> Syntax:
        """The name with what it is looked up in: `a.b` for the `b` of `a.b.c`."""
        parent = self.syntax.parent
        return parent if parent and parent.child_by_field_name("attribute") == self.syntax else self.syntax

    @property
    def is_keyword(self) -> bool:
        """Whether it is the `a` of `f(a=1)`."""
        parent = self.syntax.parent
        return parent is not None and parent.type == "keyword_argument" and parent.children[0] == self.syntax

    @property
    def defines(self) -> bool:
        """Whether it gives the variable a value."""
        above = list(ancestors(self.syntax))
        looped = (up.children_by_field_name("left")[0] for up in above if up.type == "for_in_clause")
        bound = any(self.syntax in bound_by(up) for up in above) or any(self.syntax in walk(left) for left in looped)
        return bound or is_parameter(self.syntax)

    @property
    def annotation(self) -> Syntax | None:
        """The whole annotation that it is part of."""
        holders = (up for up in ancestors(self.syntax) if up.type == "type")
        return next((up for up in holders if up.parent and up in _annotations(up.parent)), None)

    @property
    def function(self) -> Syntax | None:
        """The outermost function whose body holds it. None: it runs on import."""
        bodies = [up.parent for up in ancestors(self.syntax) if up.type == "block" and up.parent]
        return next((up for up in reversed(bodies) if up.type == "function_definition"), None)


def _annotations(syntax: Syntax) -> list[Syntax]:
    return syntax.children_by_field_name("type") + syntax.children_by_field_name("return_type")


def spellings(source: Source, name: str) -> Iterator[Use]:
    """Every place where the file has this word, whatever it means there."""
    for match in re.finditer(rb"%s\b" % re.escape(name.encode()), source.code):
        found = source.tree.root_node.descendant_for_byte_range(*match.span())
        quoted = found and found.type == "string_content" and source.code[match.start() - 1] in b"\"'[(,| "
        if found and (quoted or (found.type == "identifier" and found.byte_range == match.span())):
            yield Use(source.path, found, *match.span())


def uses(source: Source, name: str, scope: Syntax | None = None) -> list[Use]:
    """Where the variable of that scope (the module, unless given) is read, set or defined. Imports are left out."""
    scope = scope or source.tree.root_node
    near = (use for use in spellings(source, name) if scope.start_byte <= use.start < scope.end_byte)
    return [use for use in near if _is_variable(use) and scope_of(source, use.syntax, name) == scope]


def use_at(source: Source, name: Syntax) -> Use:
    return Use(source.path, name, name.start_byte, name.end_byte)


def exports(source: Source, name: str) -> list[Use]:
    """Where `__all__` lists the name."""
    named = (use for use in spellings(source, name) if use.syntax.type == "string_content")
    return [use for use in named if text(use.syntax) == name and text(statement_of(use.syntax)).startswith("__all__")]


def _is_variable(use: Use) -> bool:
    parent = use.syntax.parent
    if parent is None or statement_of(parent).type in IMPORTS:
        return False
    if use.syntax.type == "string_content":
        return use.annotation is not None and not re.search(r"\b(Literal|Annotated)\[", text(use.annotation))
    if parent.type in ("attribute", "dotted_name", "member_type"):
        return parent.children[0] == use.syntax
    return parent.type not in ("keyword_argument", "keyword_pattern") or parent.children[0] != use.syntax


def chain(syntax: Syntax) -> list[Syntax]:
    """For the `a` of `a.b.c`, the expressions `a`, `a.b` and `a.b.c`."""
    links = [syntax]
    while (parent := links[-1].parent) and parent.type == "attribute" and parent.children[0] == links[-1]:
        links.append(parent)
    return links


def last_name(expression: Syntax) -> Syntax:
    """The `c` of `a.b.c`."""
    return expression.child_by_field_name("attribute") or expression
