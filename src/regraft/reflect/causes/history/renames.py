"""The renames and moves that a difference states, and old code under the new names."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from tree_sitter import Node as Syntax

from regraft.asg.scopes import local_names
from regraft.asg.source import Edit, Source
from regraft.asg.syntax import DEFINITIONS, ancestors, text, walk
from regraft.reflect.causes.history.pieces import is_code, pieces_between, tokens_of

RenameKind = Literal["global", "member", "local", "file"]
Pair = tuple[Source, Source]
_SET_ON_SELF = re.compile(r"\bself\.(\w+)\s*(?::[^=\n]+)?=(?!=)")


class Rename(Struct, frozen=True):
    """A definition that only moved has the same name twice. For a file, the names are paths."""

    kind: RenameKind
    old: str
    new: str
    # Where it is now.
    file: str
    # The class or function that has it.
    scope: str = ""


def stated_renames(pairs: Sequence[Pair]) -> tuple[Rename, ...]:
    """Each pair is a file as it was and as it is."""
    code = [(old, new) for old, new in pairs if is_code(old) and is_code(new)]
    return tuple(dict.fromkeys([*(each for old, new in code for each in _respelled(old, new)), *_moved(code)]))


def under_new_names(old: Source, renames: Sequence[Rename]) -> Source:
    renames = [each for each in renames if each.kind != "file" and each.old != each.new]
    if not (is_code(old) and any(each.old.encode() in old.code for each in renames)):
        return old
    names, edits = {each.old for each in renames}, []
    for name in (node for node in walk(old.tree.root_node) if node.type == "identifier" and text(node) in names):
        if rename := next((each for each in renames if each.old == text(name) and _means(each, old, name)), None):
            edits.append(Edit(old.path, name.start_byte, name.end_byte, rename.new))
    return old.edited(edits)


def _respelled(old: Source, new: Source) -> Iterator[Rename]:
    """One name stands in another's place, in a scope that has lost the one and gained the other."""
    swaps = {
        swap for piece in pieces_between(old, new) if piece.kind == "lines" for swap in _swaps(piece.old, piece.new)
    }
    before, after = (_defined(old), _defined(new)) if swaps else ({}, {})
    for kind, scope in sorted(before.keys() & after.keys()):
        was, now = before[kind, scope], after[kind, scope]
        found = sorted(swap for swap in swaps if swap[0] in was - now and swap[1] in now - was)
        yield from (Rename(kind, *swap, new.path, scope) for swap in found)


def _swaps(old: str, new: str) -> Iterator[tuple[str, str]]:
    before, after = tokens_of(old), tokens_of(new)
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "replace" and old_end - old_start == new_end - new_start:
            yield from zip(before[old_start:old_end], after[new_start:new_end], strict=True)


def _moved(pairs: Sequence[Pair]) -> Iterator[Rename]:
    tops = [(old, new, _top_definitions(old), _top_definitions(new)) for old, new in pairs if len(pairs) > 1]
    for _, left, was, stays in tops:
        for before, arrived, had, has in tops:
            moved = (was - stays) & (has - had)
            yield from (Rename("global", name, name, arrived.path) for name in sorted(moved))
            if not (left.exists or before.exists) and 2 * len(moved) > len(was):
                yield Rename("file", left.path, arrived.path, arrived.path)


def _top_definitions(source: Source) -> set[str]:
    return set(re.findall(r"^(?:(?:async )?def |class |(?=\w+ = ))(\w+)", source.code.decode(), re.MULTILINE))


@lru_cache(maxsize=16)
def _defined(source: Source) -> dict[tuple[RenameKind, str], set[str]]:
    root = source.tree.root_node
    found: dict[tuple[RenameKind, str], set[str]] = {("global", ""): set(local_names(source, root))}
    for node in (each for each in walk(root) if each.type in DEFINITIONS):
        is_class = node.type == "class_definition"
        names = found.setdefault(("member" if is_class else "local", _scope_of(node, itself=True)), set())
        names.update(local_names(source, node), _SET_ON_SELF.findall(text(node)) if is_class else ())
    return found


def _scope_of(node: Syntax, *, itself: bool = False) -> str:
    around = [each for each in ([node] if itself else []) + list(ancestors(node)) if each.type in DEFINITIONS]
    return ".".join(text(each.children_by_field_name("name")[0]) for each in reversed(around))


def _means(rename: Rename, source: Source, name: Syntax) -> bool:
    parent = name.parent or name
    if parent.type == "keyword_argument" and parent.children[0] == name:
        callee = text(next(each for each in ancestors(name) if each.type in ("call", *DEFINITIONS)).children[0])
        return rename.kind == "local" and callee.split(".")[-1] == rename.scope.removesuffix(".__init__").split(".")[-1]
    if parent.type == "attribute" and parent.children[-1] == name:
        return rename.kind == "member" or (rename.kind == "global" and text(parent.children[0]) != "self")
    scope = _scope_of(parent if parent.type in DEFINITIONS else name)
    if rename.kind == "global":
        return not any(rename.old in _defined(source).get((kind, scope), ()) for kind in ("local", "member"))
    is_inside = rename.kind == "local" and scope.startswith(f"{rename.scope}.")
    return source.path == rename.file and (scope == rename.scope or is_inside)
