"""The difference between two versions of a file, in the smallest pieces that can be taken back one by one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby, product
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from regraft.asg.lines import TOKEN, Line, block_end, logical_lines
from regraft.asg.source import Edit, Source

# Two lines that have less in common are a dropped one and an added one.
_ALIKE = 0.5
_MOST_PAIRS = 2500


class Piece(Struct, frozen=True):
    """Lines `first` to `last` are `new`, and were `old`. Where lines were only dropped, `last` is before `first`."""

    file: str
    # The outermost function, or else the class. Empty at the top of a module.
    owner: str = ""
    first: int = 1
    last: int = 0
    old: str = ""
    new: str = ""
    # Pieces with no unchanged line between them share it.
    hunk: int = 0
    # The text of a "hidden" piece is not kept: it is no Python, or holds a secret.
    kind: Literal["lines", "created", "deleted", "hidden"] = "lines"

    @property
    def lines(self) -> tuple[int, ...]:
        """For dropped lines, the one that they came before."""
        return tuple(range(self.first, max(self.first, self.last) + 1)) if self.kind == "lines" else ()

    def undoing(self, source: Source) -> Edit:
        start, end = source.line_start(self.first), source.line_start(self.last + 1)
        is_mid_line = source.code[start - 1 : start] not in (b"", b"\n")
        return Edit(self.file, start, end, "\n" * is_mid_line + self.old)


@dataclass(frozen=True)
class Outline:
    """A file's logical lines. Spacing, quotes and comments make no difference."""

    source: Source
    lines: Sequence[Line]
    owners: Sequence[str]

    @property
    def keys(self) -> list[tuple[str, int, str]]:
        return [(owner, line.depth, line.key) for owner, line in zip(self.owners, self.lines, strict=True)]

    def end_before(self, index: int) -> int:
        return self.lines[index - 1].last if index else 0

    def gap_before(self, index: int) -> str:
        """The comments and blank lines."""
        ends = index == len(self.lines)
        return "" if ends else self.source.lines(self.end_before(index) + 1, self.lines[index].first - 1)

    def text(self, run: range) -> str:
        return self.source.lines(self.lines[run[0]].first, self.lines[run[-1]].last).removesuffix("\n") + "\n"


@lru_cache(maxsize=64)
def outline_of(source: Source) -> Outline:
    lines, owners = logical_lines(source.code.decode()), []
    around: list[tuple[int, str, bool]] = []
    for line in lines:
        around = [each for each in around if each[0] < line.depth]
        words = line.key.removeprefix("async ").split(" ")
        if words[0] in ("def", "class") and words[1:] and not any(is_function for _, _, is_function in around):
            around.append((line.depth, words[1], words[0] == "def"))
        owners.append(".".join(name for _, name, _ in around))
    for index in reversed(range(len(lines) - 1)):
        if lines[index].code.startswith("@"):
            owners[index] = owners[index + 1]
    return Outline(source, lines, owners)


def is_code(source: Source) -> bool:
    try:
        return source.path.endswith(".py") and source.code is not None
    except (SyntaxError, UnicodeError):
        return False


def pieces_between(old: Source, new: Source) -> list[Piece]:
    if not (is_code(old) and is_code(new)):
        return [Piece(new.path, kind="hidden")]
    if not (old.exists and new.exists):
        kind: Literal["created", "deleted"] = "created" if new.exists else "deleted"
        return [Piece(new.path, old=old.code.decode(), new=new.code.decode(), kind=kind)]
    before, after = outline_of(old), outline_of(new)
    opcodes = SequenceMatcher(None, before.keys, after.keys, autojunk=False).get_opcodes()
    return [
        replace(piece, hunk=hunk)
        for hunk, (tag, old_start, old_end, new_start, new_end) in enumerate(opcodes)
        if tag != "equal"
        for piece in _split(before, after, range(old_start, old_end), range(new_start, new_end))
    ]


def undone(source: Source, pieces: Iterable[Piece]) -> Source:
    return source.edited(piece.undoing(source) for piece in pieces)


def carried(piece: Piece, then: Source, now: Source) -> Piece | None:
    """A piece of `then`, where it stands in `now`. None if its lines have changed since."""
    if then == now or (piece.kind != "lines" and then.exists == now.exists):
        return piece
    if piece.kind != "lines" or not (now.exists and is_code(now)):
        return None
    before, after = outline_of(then), outline_of(now)
    places = _places(then, now)
    own = [index for index, line in enumerate(before.lines) if piece.first <= line.first <= piece.last]
    if own:
        found = [places.get(index, -1) for index in own]
        if -1 in found or found[-1] - found[0] != own[-1] - own[0]:
            return None
        return replace(piece, first=after.lines[found[0]].first, last=after.lines[found[-1]].last)
    following = sum(line.first < piece.first for line in before.lines)
    if following - 1 in places:
        first = after.lines[places[following - 1]].last + 1
    elif following in places:
        first = after.end_before(places[following]) + 1
    else:
        return None
    return replace(piece, first=first, last=first - 1)


def tokens_of(text: str) -> list[str]:
    return [token[0] for token in TOKEN.finditer(text) if token.lastgroup not in ("comment", "space", "newline")]


@lru_cache(maxsize=16)
def _places(then: Source, now: Source) -> dict[int, int]:
    """Where each unchanged logical line went, even if its function has another name."""
    old, new = ([key[1:] for key in outline_of(source).keys] for source in (then, now))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def _split(before: Outline, after: Outline, old: range, new: range) -> Iterator[Piece]:
    """Around the two lines that are most alike."""
    pairs = product(old, new) if len(old) * len(new) <= _MOST_PAIRS else ()
    scored = ((_likeness(before.lines[i], after.lines[j]), -i, -j) for i, j in pairs)
    likeness, i, j = max(scored, default=(0, 0, 0))
    if likeness < _ALIKE:
        yield from _dropped(before, after, old, new.start)
        yield from _added(after, new)
        return
    was, line = before.lines[-i], after.lines[-j]
    yield from _split(before, after, range(old.start, -i), range(new.start, -j))
    if (was.depth, was.key) != (line.depth, line.key):
        texts = before.text(range(-i, 1 - i)), after.text(range(-j, 1 - j))
        yield Piece(after.source.path, after.owners[-j], line.first, line.last, *texts)
    yield from _split(before, after, range(1 - i, old.stop), range(1 - j, new.stop))


def _likeness(old: Line, new: Line) -> float:
    if old.opens_block != new.opens_block:
        return 0
    ratio = SequenceMatcher(None, old.key.split(" "), new.key.split(" "), autojunk=False).ratio()
    return max(ratio, _ALIKE * old.has_role_of(new))


def _dropped(before: Outline, after: Outline, old: range, at: int) -> Iterator[Piece]:
    """Each function's apart, with the comments that went too."""
    for owner, indices in groupby(old, key=before.owners.__getitem__):
        own = list(indices)
        gap, first = before.gap_before(own[0]), after.end_before(at) + 1
        if gap.strip() and gap == after.gap_before(at) and len(own) == len(old):
            gap, first = "", after.lines[at].first
        yield Piece(after.source.path, owner, first, first - 1, gap + before.text(range(own[0], own[-1] + 1)))


def _added(after: Outline, new: range) -> Iterator[Piece]:
    """Each statement apart."""
    start = new.start
    while start < new.stop:
        run = range(start, min(block_end(after.lines, start), new.stop))
        is_spaced = not after.gap_before(start).strip() and after.gap_before(run.stop)
        first = after.end_before(start) + 1 if is_spaced else after.lines[start].first
        yield Piece(after.source.path, after.owners[start], first, after.lines[run[-1]].last, new=after.text(run))
        start = run.stop
