"""Where one file spells a variable, locals and quoted annotations included, which the graph leaves out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node as Syntax

from regraft.asg.source import Edit, Source
from regraft.asg.surgery.layout import ancestors, statement_of
from regraft.asg.syntax import COMPREHENSIONS, DEFINITIONS, bound_by, local_names, parts, text, walk

IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
FUNCTIONS = ("function_definition", "lambda")
_PARAMETER_PARTS = ("typed_parameter", "list_splat_pattern", "dictionary_splat_pattern")
# Asked for each use of each name, and it reads the whole function.
_local_names = lru_cache(maxsize=2048)(local_names)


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
    def defines(self) -> bool:
        """Whether it gives the variable a value."""
        above = list(ancestors(self.syntax))
        looped = (up.children_by_field_name("left")[0] for up in above if up.type == "for_in_clause")
        bound = any(self.syntax in bound_by(up) for up in above) or any(self.syntax in walk(left) for left in looped)
        return bound or _is_parameter(self.syntax)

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
    return [use for use in near if _is_variable(use) and scope_of(use.syntax, name) == scope]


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


def scope_of(syntax: Syntax, name: str) -> Syntax:
    """The function, class or comprehension in which `name` would be looked up from here, or else the module."""
    child, nested = syntax, False
    for up in ancestors(syntax):
        inside = child == up.child_by_field_name("body")
        if up.type in FUNCTIONS and (inside or (child.type.endswith("parameters") and _is_parameter(syntax))):
            if name in _local_names(up):
                return up
            nested = True
        elif up.type in COMPREHENSIONS and _loops_over(up, syntax, name):
            return up
        elif up.type == "class_definition" and inside:
            if not nested and _class_binds(child, syntax, name):
                return up
            nested = True
        child = up
    return child


def _is_parameter(syntax: Syntax) -> bool:
    while syntax.parent and syntax.parent.type in _PARAMETER_PARTS:
        syntax = syntax.parent
    parent = syntax.parent
    if parent is None:
        return False
    return parent.type.endswith("parameters") or (parent.type.endswith("_parameter") and parent.children[0] == syntax)


def _loops_over(comprehension: Syntax, syntax: Syntax, name: str) -> bool:
    clauses = [part for part in parts(comprehension) if part.type == "for_in_clause"]
    # The first iterable is evaluated outside the comprehension.
    if any(part.start_byte <= syntax.start_byte < part.end_byte for part in clauses[0].children_by_field_name("right")):
        return False
    targets = (target for clause in clauses for target in clause.children_by_field_name("left"))
    return any(text(part) == name for target in targets for part in walk(target))


def _class_binds(body: Syntax, syntax: Syntax, name: str) -> bool:
    """A class body reads the outer variable until it has set its own."""
    pending = [body]
    while pending:
        node = pending.pop()
        for target in bound_by(node):
            if text(target) == name and (target == syntax or node.end_byte <= syntax.start_byte):
                return True
        if node.type not in (*DEFINITIONS, "lambda"):
            pending.extend(node.named_children)
    return False


def chain(syntax: Syntax) -> list[Syntax]:
    """For the `a` of `a.b.c`, the expressions `a`, `a.b` and `a.b.c`."""
    links = [syntax]
    while (parent := links[-1].parent) and parent.type == "attribute" and parent.children[0] == links[-1]:
        links.append(parent)
    return links


def last_name(expression: Syntax) -> Syntax:
    """The `c` of `a.b.c`."""
    return expression.child_by_field_name("attribute") or expression
