"""The tests' calls of a function, written for the parameters that the user's change gave it."""

from collections.abc import Iterator, Sequence
from inspect import Parameter as Kinds

from tree_sitter import Node as Syntax

from regraft.asg.schema import Node
from regraft.asg.source import Edit, parse
from regraft.asg.surgery.layout import replaced
from regraft.asg.syntax import Parameter, is_literal, parameters, parts, text
from regraft.reflect.causes.history.change import node_of
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.structural.usage import VARIADIC


def calls_updated(situation: Situation) -> list[Edit]:
    edits: list[Edit] = []
    for piece in situation.breakage.pieces if situation.breakage else ():
        old, new, node = _parameters(piece.old), _parameters(piece.new), node_of(situation.graph, piece)
        if node and old is not None and new is not None:
            edits += _rewritten(situation, node, old, new)
    return [edit for edit in edits if not any(_is_inside(edit, other) for other in edits)]


def _is_inside(edit: Edit, other: Edit) -> bool:
    return edit.file == other.file and other.start < edit.start and edit.end < other.end


def _parameters(header: str) -> list[Parameter] | None:
    """None for any other line, and where `*` or `**` hide what is passed."""
    function = next(iter(parts(parse(f"{header.strip()}\n    pass".encode()).root_node)), None)
    if function is None or function.type != "function_definition":
        return None
    found = [each for each in parameters(function) if each.name not in ("self", "cls")]
    return None if any(each.kind in VARIADIC for each in found) else found


def _rewritten(situation: Situation, node: Node, old: Sequence[Parameter], new: Sequence[Parameter]) -> Iterator[Edit]:
    calls = list(_calls(situation, node))
    # For a new parameter, the one literal that the user's own calls pass.
    own = [_bound(listed, new) or {} for file, listed in calls if file not in situation.protected]
    literals = {each.name: {text(call[each.name]) for call in own if _has_literal(call, each.name)} for each in new}
    known = {each.name for each in old}
    added = [each.name for each in new if each.name not in known and each.default is None]
    if any(len(literals[name]) != 1 for name in added):
        return
    for file, listed in calls:
        if file in situation.protected and (bound := _bound(listed, old)) is not None:
            values = {name: min(literals[name]) for name in added} | {name: text(bound[name]) for name in bound}
            named = {text(each.children[0]) for each in parts(listed) if each.type == "keyword_argument"}
            written = _arguments(new, values, named)
            if written != [text(each) for each in parts(listed)]:
                yield replaced(situation.graph.sources[file], listed, f"({', '.join(written)})")


def _has_literal(bound: dict[str, Syntax], name: str) -> bool:
    return name in bound and is_literal(bound[name])


def _calls(situation: Situation, node: Node) -> Iterator[tuple[str, Syntax]]:
    """The file and the argument list of each."""
    graph = situation.graph
    called = graph.parent(node.id) if node.name == "__init__" else node
    for reference in graph.references_to((called or node).id):
        root = graph.sources[reference.file].tree.root_node
        name = root.descendant_for_byte_range(reference.start_byte, reference.end_byte) or root
        callee = name.parent if name.parent and name.parent.type == "attribute" else name
        if (call := callee.parent) and call.type == "call" and call.children[-1].type == "argument_list":
            yield reference.file, call.children[-1]


def _bound(listed: Syntax, accepted: Sequence[Parameter]) -> dict[str, Syntax] | None:
    given = parts(listed)
    positional = [each for each in given if each.type != "keyword_argument"]
    if len(positional) > len(accepted) or any(each.type.endswith("_splat") for each in given):
        return None
    named = {text(each.children[0]): each.children[-1] for each in given if each.type == "keyword_argument"}
    return {each.name: value for each, value in zip(accepted, positional, strict=False)} | named


def _arguments(accepted: Sequence[Parameter], values: dict[str, str], named: set[str]) -> list[str]:
    """By position for as long as the call had them so, and none is skipped."""
    written, by_name = [], False
    for each in accepted:
        by_name |= each.name not in values or each.name in named or each.kind == Kinds.KEYWORD_ONLY
        if each.name in values:
            written.append(f"{each.name}={values[each.name]}" if by_name else values[each.name])
    return written
