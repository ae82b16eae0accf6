"""Patches that pass, and that only the user can choose: they take back the user's change, or settle a merge."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from regraft.asg.patch import Patch, edits_of, files_of
from regraft.asg.source import Edit
from regraft.reflect.causes.conflicts import conflicts_in
from regraft.reflect.causes.history.change import Breakage
from regraft.reflect.causes.history.pieces import Piece, tokens_of
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.references import respelled
from regraft.reflect.gate.revision import revisions
from regraft.reflect.gate.weighing import ENOUGH, Weight

# Code that passed before is likelier right than any other doubted patch.
_AT_MOST = 0.98 * ENOUGH
_WITHOUT_MEANING = {"(", ")", ","}
# Past this many of the user's new lines, it is worth looking for a patch that keeps them.
_FEW_LINES = 12


def is_decided_unweighed(context: TrialContext, patch: Patch) -> bool:
    """Whether running the patch on more calls would say nothing."""
    return takes_back(context, patch) or settles_a_merge(context, patch) or updates_tests(context, patch)


def unweighed(context: TrialContext, patch: Patch, support: float) -> Weight:
    if updates_tests(context, patch):
        is_sure = support >= ENOUGH
        reason = "you said that the code is right" if is_sure else "it guesses what the tests should now say"
        return Weight(support, is_sure, reason)
    if settles_a_merge(context, patch):
        reason = "it settles a merge, and the tests may not cover what each side was for"
        advice = "Check that it keeps what you want of both sides."
        return Weight(_AT_MOST * support, False, reason, test=advice, settles=support >= ENOUGH)
    assert context.breakage
    discarded = sum(_lines_replaced(context, patch))
    weight = Weight(_AT_MOST * support, False, f"it undoes your change to {context.breakage.what}")
    weight = _as_undoing(context.breakage, replace(weight, settles=discarded <= _FEW_LINES))
    needed = [_span(context, piece) for piece in context.breakage.pieces if piece.kind == "lines"]
    is_more = (
        needed
        and not respelled(context, patch)
        and not all(any(edit.touches(span) for span in needed) for edit in edits_of(patch))
    )
    return replace(weight, test=f"{weight.test} It also takes back lines that no test needs.") if is_more else weight


def with_doubt_of_undoing(context: TrialContext, mends: Iterable[str], weight: Weight) -> Weight:
    """Any patch that gives a test its old answer again undoes a decision, however it is written."""
    breakage, mended = context.breakage, set(mends)
    if not breakage or weight.resolves or not mended.isdisjoint(breakage.never_passed):
        return weight
    if all(_is_a_crash(context, test) for test in mended.intersection(breakage.tests) or context.targets[:1]):
        return weight
    reason = f"it undoes the effect of your change to {breakage.what}"
    return _as_undoing(breakage, replace(weight, believed=False, reason=reason))


def takes_back(context: TrialContext, patch: Patch) -> bool:
    """It puts in only what the user took out, and takes out only what the user put in."""
    change, breakage = context.change, context.breakage
    if not (change and breakage) or _mends_what_nobody_meant(context, patch):
        return False
    if not any(_touches(context, patch, piece) for piece in breakage.pieces):
        return False
    changed = revisions(context.graph.sources, patch)
    before = Counter(token for each in changed for token in tokens_of(each.before.code.decode()))
    after = Counter(token for each in changed for token in tokens_of(each.after.code.decode()))
    taken_out, put_in = set(_WITHOUT_MEANING), set(_WITHOUT_MEANING)
    for piece in change.pieces:
        old, new = Counter(tokens_of(piece.old)), Counter(tokens_of(piece.new))
        taken_out.update(old - new)
        put_in.update(new - old)
    return taken_out.issuperset(after - before) and put_in.issuperset(before - after)


def _as_undoing(breakage: Breakage, weight: Weight) -> Weight:
    return replace(weight, undoes=True, test=f"Either that was a slip, or {breakage.test} is out of date.")


def _mends_what_nobody_meant(context: TrialContext, patch: Patch) -> bool:
    """A file that does not parse, an import cycle, or a name that the code itself uses and does not import."""
    if respelled(context, patch) != set():
        return False
    kinds = {symptom.kind for symptom in context.symptoms}
    return not kinds.isdisjoint(("syntax", "cycle")) or _is_a_crash(context, context.targets[0])


def _is_a_crash(context: TrialContext, test: str) -> bool:
    """An error that the code runs into, and that neither it nor a test raises on purpose."""
    result = context.results.get(test)
    frames = [frame for frame in result.failure.frames if frame.in_repo] if result and result.failure else []
    return (
        bool(frames) and frames[-1].file not in context.protected and not re.match(r"(raise|assert)\b", frames[-1].code)
    )


def _touches(context: TrialContext, patch: Patch, piece: Piece) -> bool:
    if piece.kind != "lines":
        return piece.file in files_of(patch)
    return any(edit.touches(_span(context, piece)) for edit in edits_of(patch))


def _span(context: TrialContext, piece: Piece) -> Edit:
    return piece.undoing(context.graph.sources[piece.file])


def _lines_replaced(context: TrialContext, patch: Patch) -> Iterable[int]:
    for revision in revisions(context.graph.sources, patch):
        yield revision.before.code.count(b"\n") + 1 - len(revision.kept_lines)


def settles_a_merge(context: TrialContext, patch: Patch) -> bool:
    changed = revisions(context.graph.sources, patch)
    return any(len(conflicts_in(each.before)) > len(conflicts_in(each.after)) for each in changed)


def updates_tests(context: TrialContext, patch: Patch) -> bool:
    """With more than a name, which is weighed as any other reference is."""
    return all(file in context.protected for file in files_of(patch)) and respelled(context, patch) is None
