"""Which lines of a file a patch drops and writes."""

from difflib import SequenceMatcher

from regraft.asg.diff import FileChange
from regraft.asg.source import Source
from regraft.reflect.report.html.picture import Hunk


class ChangedLines:
    """Lines count from 1."""

    def __init__(self, change: FileChange) -> None:
        self.old, self.new = _lines(change.before), _lines(change.after)
        # Each pair of old and new lines that differ.
        self._differing: list[tuple[range, range]] = []
        # The old line that each new one is, or takes the place of. A line that is only inserted has none.
        self.old_line: dict[int, int] = {}
        for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, self.old, self.new).get_opcodes():
            old, new = range(old_from + 1, old_to + 1), range(new_from + 1, new_to + 1)
            self.old_line.update(zip(new, old, strict=False))
            if tag != "equal":
                self._differing.append((old, new))

    def touched(self) -> list[int]:
        """The new lines that are written and not blank, and those before which lines were only dropped."""
        found = []
        for _, new in self._differing:
            found += [line for line in new if self.new[line - 1].strip()] if new else [new.start]
        return found

    def old_span(self, new: range) -> range:
        """The old lines that some new ones were."""
        old = [self.old_line[line] for line in new if line in self.old_line]
        return range(old[0], old[-1] + 1) if old else range(0)

    def hunks(self, old_span: range, new_span: range) -> list[Hunk]:
        """What the patch does to one node, which has these lines before it and after it."""
        found = []
        for old, new in self._differing:
            dropped = [line for line in old if line in old_span]
            written = tuple(self.new[line - 1] for line in new if line in new_span)
            if dropped or written:
                first = min(max(old.start, old_span.start), old_span.stop)
                found.append(Hunk(first, len(dropped), written))
        return found


def _lines(saved: bytes | None) -> list[str]:
    # Not splitlines, which also ends a line at a form feed.
    return Source.of("", saved).code.decode().removesuffix("\n").split("\n") if saved else []
