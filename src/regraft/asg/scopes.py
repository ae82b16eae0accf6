"""Which variable a name means at a place in one file. The answers come from the reader that builds the graph."""

from functools import lru_cache

from tree_sitter import Node as Syntax
from tree_sitter import Tree

from regraft.asg.extract.facts import Name, Scope
from regraft.asg.extract.file import read_file
from regraft.asg.extract.reader import Reader, variable_of
from regraft.asg.parsing import room_to_recurse
from regraft.asg.source import Source
from regraft.asg.syntax import COMPREHENSIONS, IMPORTS, ancestors, bound_by, is_parameter, parts


def scope_of(source: Source, syntax: Syntax, name: str) -> Syntax:
    """The function, class or comprehension that has the variable which `name` would mean here, or else the module."""
    scopes = _read(source).scopes
    around = [holder for holder in _holders(syntax) if holder in scopes]
    if not around:
        return source.tree.root_node
    scope = scopes[around[0]]
    is_stored = scope.kind == "class" and any(syntax in bound_by(up) or up.type in IMPORTS for up in ancestors(syntax))
    variable = variable_of(Name(name, syntax.start_byte, scope, scope.definition, "stored" if is_stored else "read"))
    if variable is None or variable is _read(source).facts.module.variables.get(name):
        return source.tree.root_node
    # After `nonlocal`, the inner scope lists the outer one's variable too.
    owners = [holder for holder in around if scopes[holder].variables.get(name) is variable]
    return owners[-1] if owners else around[0]


def local_names(source: Source, holder: Syntax) -> set[str]:
    """Those that a function, class, comprehension or module binds in its own scope, parameters included."""
    reader = _read(source)
    scope = reader.facts.module if holder.type == "module" else reader.scopes.get(holder)
    return {name for name in scope.variables if not _is_outer(scope, name)} if scope else set()


def free_names(source: Source) -> set[str]:
    """Those that the code reads and does not bind: builtins, names from a star import, and mistakes."""
    return {name.name for name in _read(source).facts.names if name.variable is None}


def _read(source: Source) -> Reader:
    # Equal sources have trees of their own.
    return _read_tree(source.tree, source)


@lru_cache(maxsize=256)
def _read_tree(tree: Tree, source: Source) -> Reader:
    with room_to_recurse():
        return read_file(source, tree.root_node)


def _is_outer(scope: Scope, name: str) -> bool:
    outer = scope.parent
    while outer and outer.variables.get(name) is not scope.variables[name]:
        outer = outer.parent
    return outer is not None


def _holders(syntax: Syntax) -> list[Syntax]:
    """What may open a scope around a place, the innermost first. Defaults and first iterables are read outside."""
    found, child = [], syntax
    for up in ancestors(syntax):
        if up.type in COMPREHENSIONS:
            if not _is_in_first_iterable(up, syntax):
                found.append(up)
        elif child == up.child_by_field_name("body") or (child.type.endswith("parameters") and is_parameter(syntax)):
            found.append(up)
        child = up
    return found


def _is_in_first_iterable(comprehension: Syntax, syntax: Syntax) -> bool:
    clauses = [part for part in parts(comprehension) if part.type == "for_in_clause"][:1]
    iterables = (part for clause in clauses for part in clause.children_by_field_name("right"))
    return any(part.start_byte <= syntax.start_byte < part.end_byte for part in iterables)
