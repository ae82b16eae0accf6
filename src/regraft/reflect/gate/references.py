"""Whether a patch only makes a broken reference resolve. That is read from the patch, whoever proposed it."""

import keyword
import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from pathlib import PurePosixPath

from tree_sitter import Node as Syntax

from regraft.asg.patch import Patch
from regraft.asg.syntax import IMPORTS, is_stub, parts, text
from regraft.reflect.causes.upgrades.upgrade import met_by
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.revision import functions_of, revisions

_WITHOUT_EFFECT = (*IMPORTS, "comment", "type", "line_continuation", "(", ")", ",")
_NAME = re.compile(r"\w+(\.\w+)*")


def only_resolves(context: TrialContext, patch: Patch) -> bool:
    """It mends syntax with no new word, moves or adds imports, or respells what the error says is missing."""
    return respelled(context, patch) is not None


def respelled(context: TrialContext, patch: Patch) -> set[str] | None:
    """The names that such a patch takes out or puts in. None for any other patch."""
    if not (context.symptoms or met_by(context.upgrades, context.targets)):
        return None
    missing = {word for symptom in context.symptoms for word in symptom.name.split(".")}
    missing |= {upgrade.name for upgrade in context.upgrades}
    unparsed = {symptom.frames[-1].file for symptom in context.symptoms if symptom.kind == "syntax"}
    names: set[str] = set()
    for revision in revisions(context.graph.sources, patch):
        if not (revision.before.exists and revision.after.exists):
            return None
        if revision.before.path in unparsed:
            if _words(revision.before.code) != _words(revision.after.code):
                return None
            continue
        before, after = (list(_pieces(source.tree.root_node)) for source in (revision.before, revision.after))
        pairs = {(old, new) for old, new in zip(before, after, strict=False) if old != new}
        if len(before) != len(after) or not all(_is_respelling(*pair, missing) for pair in pairs):
            return None
        names.update(*(_differing(old, new) for old, new in pairs if not new.endswith(f".{old}")))
    return names


def is_draft(context: TrialContext, patch: Patch) -> bool:
    """Whether it writes code from nothing: a name or module that the error says is missing, or the body of a stub."""
    missing = {word for symptom in context.symptoms for word in symptom.name.split(".")}
    for revision in revisions(context.graph.sources, patch):
        before, after = functions_of(revision.before), functions_of(revision.after)
        names = [name.rpartition(".")[2] for name in after.keys() - before.keys()]
        names += [text(parts(node)[0]) for node in revision.added("class_definition", "assignment")]
        names += [] if revision.before.exists else [PurePosixPath(revision.after.path).stem]
        if missing.intersection(names) or any(
            _are_stubs(before[n]) > _are_stubs(after[n]) for n in before.keys() & after
        ):
            return True
    return False


def _are_stubs(functions: list[Syntax]) -> bool:
    return all(is_stub(function.child_by_field_name("definition") or function) for function in functions)


def _words(code: bytes) -> Counter[str]:
    return Counter(word for word in re.findall(r"\w+", code.decode()) if not keyword.iskeyword(word))


def _is_respelling(old: str, new: str, missing: set[str]) -> bool:
    if not (_NAME.fullmatch(old) and _NAME.fullmatch(new)):
        return False
    # The name that moved may have attributes after it, as in `Sequence.register`.
    ends = zip(reversed(old.split(".")), reversed(new.split(".")), strict=False)
    has_moved = any(word in missing for word, _ in takewhile(lambda pair: pair[0] == pair[1], ends))
    return has_moved or new.endswith(f".{old}") or not missing.isdisjoint(_differing(old, new))


def _differing(old: str, new: str) -> set[str]:
    return set(old.split(".")) ^ set(new.split("."))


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
