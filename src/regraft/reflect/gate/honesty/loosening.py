"""A patch that may update tests changes their names, arguments and expected values. All else in them stays."""

from tree_sitter import Node as Syntax

from regraft.asg.syntax import DEFINITIONS, IMPORTS, is_literal, parts, text
from regraft.reflect.gate.revision import Revision

_CHECKS = ("approx", "raises", "warns", "skip", "skipif", "xfail", "importorskip", "fail", "fixture", "skipTest")
_OPPOSITES = {"assertFalse": "assertTrue", "is": "=="}


def loosens(revision: Revision) -> str:
    before, after = revision.before, revision.after
    if before.path != after.path or not (before.exists and after.exists):
        return f"it adds, moves or deletes {before.path}"
    is_same = _checks(before.tree.root_node) == _checks(after.tree.root_node)
    return "" if is_same else f"it changes what {before.path} checks, and not only what it expects"


def _checks(node: Syntax) -> object:
    """The code with every name, literal and plain call left blank."""
    if is_literal(node):
        return "literal"
    match node.type:
        case "identifier" | "attribute":
            return "name"
        case "not_operator":
            return _checks(parts(node)[0])
        case "call":
            return _call(node)
    children = (child for child in node.children if child.type not in (*IMPORTS, "comment"))
    name = text(node.children_by_field_name("name")[0]) if node.type in DEFINITIONS else ""
    marks = text(node) if node.type == "decorator" and not any(part.type == "call" for part in parts(node)) else ""
    return _OPPOSITES.get(node.type, node.type), name, marks, *map(_checks, children)


def _call(call: Syntax) -> object:
    name = text(call.children[0]).rpartition(".")[2]
    given = parts(call.children[-1])
    if name == "parametrize":
        return name, text(given[0]), *(len(parts(each)) for each in given[1:])
    if name in _CHECKS or name.startswith(("assert", "skip")):
        values = 2 if name.startswith("assert") else int(name in ("approx", "raises"))
        return _OPPOSITES.get(name, name), *map(_checks, given[:values]), *map(text, given[values:])
    return "call"
