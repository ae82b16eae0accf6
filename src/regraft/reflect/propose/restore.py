"""Brings back what the user's change took away, under the new names, and keeps the rest of that change."""

import builtins
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from keyword import iskeyword

from msgspec.structs import replace

from regraft.asg.lines import TOKEN
from regraft.asg.surgery.indentation import leading
from regraft.asg.surgery.performing import edit_spans
from regraft.asg.surgery.specs import CreateFile, DeleteFile, OperationSpec
from regraft.reflect.causes.history.change import Breakage, UserChange, node_of
from regraft.reflect.causes.history.pieces import Piece, tokens_of
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.proposer import Terms

# Where an earlier version passes, its code is all but sure to. Otherwise it is a few cheap guesses.
_PASSED_BEFORE, _NEVER_PASSED = 5000, 60
_MOST_GUESSES = 24
_WHOLE_PART = re.compile(r"^(,|\.|(and|or|not)\b)|(,|\b(and|or))$")
# Such lines are dropped on purpose.
_ONLY_TELLS = re.compile(r"(\s*(print|breakpoint|\w*log\w*\.\w+)\(.*\n)+\Z")


class Restoring:
    name = "restore"
    terms = Terms()

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        if situation.breakage:
            return [Lead(situation.suspect, _PASSED_BEFORE)]
        leads = situation.leads(3, _NEVER_PASSED)
        return [lead for lead in leads if _pieces_in(situation, lead.suspect.node)]

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        if situation.change and situation.breakage:
            ways, support = _ways(situation.change, situation.breakage), 0.99
        else:
            pieces = _pieces_in(situation, situation.node.id)
            ways, support = [[way] for piece in pieces for way in (_only_dropped(piece), piece)], 0.3
        distinct = list(dict.fromkeys(tuple(way) for way in ways if way))[:_MOST_GUESSES]
        return Proposal(tuple(_candidate(situation, way, support * 0.97**rank) for rank, way in enumerate(distinct)))


PROPOSERS = (Restoring(),)


def _pieces_in(situation: Situation, node: str) -> list[Piece]:
    pieces = situation.change.pieces if situation.change else ()
    nodes = ((piece, node_of(situation.graph, piece)) for piece in pieces if piece.kind == "lines" and piece.old)
    return [piece for piece, its in nodes if its and its.id == node]


def _ways(change: UserChange, breakage: Breakage) -> list[Sequence[Piece]]:
    """The likeliest first. Tests are weak, so what else the same edit dropped from a function comes back at first."""
    needed = breakage.pieces
    if any(piece.kind == "hidden" for piece in needed):
        return []
    places = {(piece.file, piece.owner) for piece in needed}
    beside = [piece for piece in change.pieces if (piece.file, piece.owner) in places and piece not in needed]
    beside = [piece for piece in beside if piece.kind == "lines" and not _ONLY_TELLS.match(piece.old)]
    lost = [piece for piece in beside if piece.owner and _only_drops(piece)]
    whole = _with_related([*needed, *lost], beside)
    functions = [*needed, *(piece for piece in beside if piece.owner)]
    return [[_only_dropped(piece) for piece in whole], whole, _with_related(needed, beside), needed, functions]


def _with_related(chosen: Sequence[Piece], beside: Sequence[Piece]) -> list[Piece]:
    """With the rest of the same edit: half of an edit is code that nobody has written."""
    found = list(chosen)
    for piece in found:
        found += [other for other in beside if other not in found and _is_related(piece, other)]
    return found


def _is_related(piece: Piece, other: Piece) -> bool:
    if (piece.file, piece.owner) != (other.file, other.owner) or _only_adds(other):
        return False
    return piece.hunk == other.hunk or bool(other.owner and _names_changed(piece) & _names_changed(other))


def _only_drops(piece: Piece) -> bool:
    return _is_within(piece.new, piece.old)


def _only_adds(piece: Piece) -> bool:
    """`text` may become `text.strip()`, but `size` is lost in `self.size`."""
    starts = {name.partition(".")[0] for name in _names_gained(piece.old, piece.new)}
    return bool(piece.old) and _is_within(piece.old, piece.new) and _names_gained(piece.new, piece.old) <= starts


def _is_within(shorter: str, longer: str) -> bool:
    tokens = iter(tokens_of(longer))
    is_indented_alike = not shorter or leading(shorter) == leading(longer)
    return is_indented_alike and all(token in tokens for token in tokens_of(shorter))


def _names_changed(piece: Piece) -> set[str]:
    return _names_gained(piece.old, piece.new) | _names_gained(piece.new, piece.old)


def _names_gained(before: str, after: str) -> set[str]:
    """With what they are looked up in, so that `self.size` is not `size`."""
    old, new = (set(re.findall(r"[A-Za-z_][\w.]*", _without_strings(text))) for text in (before, after))
    return {name for name in new - old if not iskeyword(name) and not hasattr(builtins, name)}


def _without_strings(text: str) -> str:
    return re.sub(r" ?\. ?", ".", " ".join(token for token in tokens_of(text) if token[0] not in "'\""))


def _only_dropped(piece: Piece) -> Piece:
    """A line that has lost an argument, a clause or a call gets that back, and keeps its other changes."""
    old, new = ([token[0] for token in TOKEN.finditer(text)] for text in (piece.old, piece.new))
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    lost = ["".join(old[start:end]).strip() for tag, start, end, *_ in opcodes if tag == "delete"]
    if not (piece.new and lost and all(map(_WHOLE_PART.search, lost))):
        return piece
    merged = ("".join(old[a:b] if tag == "delete" else new[c:d]) for tag, a, b, c, d in opcodes)
    return replace(piece, old="".join(merged))


def _candidate(situation: Situation, pieces: Sequence[Piece], support: float) -> Candidate:
    names = ", ".join(dict.fromkeys(piece.owner or piece.file for piece in pieces))
    operations = tuple(spec for piece in pieces for spec in _undoing(situation, piece))
    return Candidate(operations, f"bring back earlier code in {names}", round(support, 3))


def _undoing(situation: Situation, piece: Piece) -> Iterator[OperationSpec]:
    if piece.kind == "created":
        yield DeleteFile(piece.file)
    elif piece.kind == "deleted":
        yield CreateFile(piece.file, piece.old)
    else:
        yield from edit_spans([piece.undoing(situation.graph.sources[piece.file])])
