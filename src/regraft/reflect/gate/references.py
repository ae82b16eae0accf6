"""Whether a patch only makes a broken reference resolve. That is read from the patch, whoever proposed it."""

import keyword
import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from regraft.asg.patch import Patch
from regraft.asg.syntax import parts, text
from regraft.reflect.gate.ground import Ground
from regraft.reflect.gate.revision import IMPORTS, Revision, functions_of, revisions

_WITHOUT_EFFECT = (*IMPORTS, "comment", "type", "line_continuation", "(", ")", ",")
_NAME = re.compile(r"\w+(\.\w+)*")


def only_resolves(ground: Ground, patch: Patch) -> bool:
    """It mends syntax with no new word, moves or adds imports, or respells what the error says is missing."""
    if not ground.symptoms:
        return False
    missing = {word for symptom in ground.symptoms for word in symptom.name.split(".")}
    unparsed = {symptom.frames[-1].file for symptom in ground.symptoms if symptom.kind == "syntax"}
    for revision in revisions(ground.graph.sources, patch):
        if revision.before.path in unparsed:
            if _words(revision.before.code) != _words(revision.after.code):
                return False
        elif not _only_respells(revision, missing):
            return False
    return True


def defines_missing_name(ground: Ground, patch: Patch) -> bool:
    if not ground.symptoms:
        return False
    missing = {symptom.name for symptom in ground.symptoms}
    for revision in revisions(ground.graph.sources, patch):
        names = [
            name.rpartition(".")[2] for name in functions_of(revision.after).keys() - functions_of(revision.before)
        ]
        for node in revision.added("class_definition", "assignment"):
            names.append(text(parts(node)[0]))
        if missing.intersection(names):
            return True
    return False


def _words(code: bytes) -> Counter[str]:
    return Counter(word for word in re.findall(r"\w+", code.decode()) if not keyword.iskeyword(word))


def _only_respells(revision: Revision, missing: set[str]) -> bool:
    before, after = (list(_pieces(source.tree.root_node)) for source in (revision.before, revision.after))
    if len(before) != len(after):
        return False
    return all(old == new or _is_respelling(old, new, missing) for old, new in zip(before, after, strict=True))


def _is_respelling(old: str, new: str, missing: set[str]) -> bool:
    if not (_NAME.fullmatch(old) and _NAME.fullmatch(new)):
        return False
    is_qualified = new.endswith(f".{old}")
    differing = set(old.split(".")) ^ set(new.split("."))
    return is_qualified or not missing.isdisjoint(differing)


def _pieces(root: Syntax) -> Iterator[str]:
    """The tokens that do something when the code runs, with a dotted name as one."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in _WITHOUT_EFFECT or _is_for_typing(node):
            continue
        if not node.child_count or (node.type == "attribute" and _NAME.fullmatch(text(node))):
            yield text(node)
        else:
            pending.extend(reversed(node.children))


def _is_for_typing(node: Syntax) -> bool:
    return node.type == "if_statement" and text(parts(node)[0]).endswith("TYPE_CHECKING")
