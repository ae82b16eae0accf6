"""From a version that passes and the next one, which does not, to the pieces that made the difference."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from regraft.asg.source import Source
from regraft.reflect.causes.history.bisecting import fewest
from regraft.reflect.causes.history.pieces import Piece, pieces_between, undone
from regraft.reflect.causes.history.renames import Pair, Rename, stated_renames, under_new_names
from regraft.reflect.causes.history.replaying import Replayer
from regraft.sandbox.session import Files, OutOfTime


class Difference:
    """Between two versions, each given as its files that are not as on disk. `created` files count as new."""

    def __init__(self, replayer: Replayer, old: Files, new: Files, created: Sequence[str] = ()) -> None:
        self._replayer, self._new = replayer, new
        pairs = ((replayer.source(old, path), replayer.source(new, path)) for path in sorted({*old, *new}))
        self.pairs: dict[str, Pair] = {now.path: (then, now) for then, now in pairs if then != now}
        self._created = [(Source.of(path, None), replayer.source(new, path)) for path in created if path not in old]

    @cached_property
    def renames(self) -> tuple[Rename, ...]:
        return stated_renames([*self.pairs.values(), *self._created])

    @cached_property
    def created(self) -> list[Piece]:
        return [piece for pair in self._created for piece in pieces_between(*pair)]

    def pieces(self, renames: Sequence[Rename] = ()) -> list[Piece]:
        """With `renames`, the old code is read under its new names, so that those are no difference."""
        pairs = self.pairs.values()
        return [piece for old, new in pairs for piece in pieces_between(under_new_names(old, renames), new)]

    def narrowed(self, tests: Sequence[str], deadline: float) -> tuple[list[Piece], list[Piece]]:
        """Every piece, and the fewest that must be taken back for the tests to pass: by functions, then by lines."""

        def first_enough(choices: list[list[Piece]]) -> int | None:
            with suppress(OutOfTime, ValueError):
                return self._replayer.first_passing(self._new, list(map(self._undone, choices)), tests, deadline)
            return None

        def first_enough_group(choices: list[list[list[Piece]]]) -> int | None:
            return first_enough([[piece for group in groups for piece in group] for groups in choices])

        pieces = self.pieces()
        renamed = self.pieces(self.renames) if self.renames else pieces
        if renamed != pieces and first_enough([renamed]) == 0:
            pieces = renamed
        groups: dict[tuple[str, str], list[Piece]] = {}
        for piece in pieces:
            groups.setdefault((piece.file, piece.owner), []).append(piece)
        needed = fewest(list(groups.values()), first_enough_group)
        return pieces, fewest([piece for group in needed for piece in group], first_enough)

    def _undone(self, pieces: Sequence[Piece]) -> Files:
        files = {}
        for path in {piece.file for piece in pieces}:
            old, new = self.pairs[path]
            own = sorted((piece for piece in pieces if piece.file == path), key=lambda piece: piece.hunk)
            files[path] = undone(new, own).data if own[0].kind == "lines" else old.saved
        return files
