"""The part of a suspect that a model is shown: all of a short one, and windows on a long one."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from regraft.asg.lines import Line, bare_signature, headers_of, logical_lines
from regraft.asg.source import Source
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.prompt.suspicion import NOT_RUN, suspicion

# In characters. The model reads a window twice, and on a slow laptop that is half a minute.
_WINDOW = 900
# Of a stretch of code that no failing test ran, this much says what it is for.
_GLIMPSE = 70
_MOST_WINDOWS = 3


@dataclass(frozen=True)
class SuspectCode:
    """A suspect's logical lines, less docstrings, and how suspect each is."""

    source: Source
    lines: Sequence[Line]
    weights: Sequence[float]
    # The first paragraph of its docstring.
    purpose: str

    @staticmethod
    def of(situation: Situation) -> "SuspectCode":
        node = situation.node
        source = situation.graph.sources[node.file]
        every = logical_lines(source.lines(node.start_line, node.end_line), node.start_line)
        lines = [line for line in every if not line.is_docstring]
        docstring = next((line.code for line in every if line.is_docstring), "")
        purpose = " ".join(docstring.lstrip("rRuU").strip("\"' \n").partition("\n\n")[0].split())
        weights = suspicion(situation, lines)
        if node.kind != "function":
            weights = _own_code_only(situation, lines, weights)
        return SuspectCode(source, lines, weights, purpose)

    def shortened(self, index: int) -> str:
        """A signature that is not suspect is shown without its annotations, which can be most of a short function."""
        line = self.lines[index]
        bare = bare_signature(line) if self.weights and self.weights[index] < 0.5 else ""
        return line.indent + bare if bare and len(bare) + 16 < len(line.code) else line.text

    def by_suspicion(self) -> list[int]:
        return sorted(range(len(self.lines)), key=lambda index: -self.weights[index])


@dataclass(frozen=True)
class Window:
    code: SuspectCode
    # Indexes of the code's lines, in order.
    shown: Sequence[int]
    # The class that a method stands in, so that the method keeps its own indentation.
    heading: str

    @cached_property
    def rows(self) -> list[tuple[int | None, str]]:
        """Each row of the text, with its line's index. A `...` for lines left out, or a shortened line, has None."""
        rows: list[tuple[int | None, str]] = []
        for before, index in zip([-1, *self.shown], [*self.shown, len(self.code.lines)], strict=True):
            if index > before + 1:
                rows.append((None, self.code.lines[before + 1].indent + "..."))
            if index < len(self.code.lines):
                text = self.code.shortened(index)
                rows.append((index if text == self.code.lines[index].text else None, text))
        return rows

    @property
    def text(self) -> str:
        return "\n".join(row for _, row in self.rows)


def windows(situation: Situation) -> list[Window]:
    """The most suspect part first."""
    code, heading = SuspectCode.of(situation), heading_of(situation)
    telling = _telling(code)
    found: list[Window] = []
    for centre in code.by_suspicion():
        seen = {index for window in found for index in window.shown}
        if len(found) < _MOST_WINDOWS and centre not in seen and (code.weights[centre] >= 0.5 or not found):
            found.append(Window(code, _around(code, centre, telling, seen), heading))
    return found


def heading_of(situation: Situation) -> str:
    parent = situation.graph.parent(situation.node.id)
    return f"class {parent.name}:\n" if parent and parent.kind == "class" else ""


def _telling(code: SuspectCode) -> list[int]:
    """The lines that ran, and a glimpse of each stretch that did not."""
    kept, unrun = [], 0
    for index, line in enumerate(code.lines):
        unrun = unrun + len(line.code) if code.weights[index] <= NOT_RUN else 0
        if unrun <= _GLIMPSE:
            kept.append(index)
    return kept


def _around(code: SuspectCode, centre: int, telling: Sequence[int], seen: set[int]) -> list[int]:
    def distance(index: int) -> float:
        steps = abs(bisect_left(telling, index) - bisect_left(telling, centre)) + 1
        return steps * (4 if index in seen else 1 / min(max(code.weights[index], 0.5), 2))

    shown = {centre, *headers_of(code.lines, centre)}
    for index in sorted(telling, key=distance):
        wider = shown | {index, *headers_of(code.lines, index)}
        if sum(len(code.shortened(kept).strip()) + 1 for kept in wider) > _WINDOW:
            break
        shown = wider
    return sorted(shown)


def _own_code_only(situation: Situation, lines: Sequence[Line], weights: Sequence[float]) -> list[float]:
    """The functions in a class or module are suspects of their own."""
    inner = [child for child in situation.graph.children(situation.node.id) if child.kind in ("function", "class")]
    theirs = {n for child in inner for n in range(child.start_line, child.end_line + 1)} - set(situation.suspect.lines)
    return [NOT_RUN if theirs.issuperset(line.numbers) else weight for line, weight in zip(lines, weights, strict=True)]
