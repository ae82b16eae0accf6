"""A failure and the graph around it, with what a person would need to find its cause."""

from collections.abc import Sequence
from functools import cached_property

from regraft.asg.schema import Node
from regraft.reflect.covering import node_of_test, nodes_run_by
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.prompt import facts, libraries
from regraft.reflect.propose.prompt.excerpt import windows
from regraft.reflect.propose.prompt.listing import Listing
from regraft.sandbox.outcome import TestResult

# In characters, at the full scale.
_CODE, _NAMES = 30_000, 6000
_MOST_OTHER_FAILURES = 6


class Briefing:
    def __init__(self, situation: Situation, asked_for: Sequence[Node]) -> None:
        self._situation, self._graph, self._asked_for = situation, situation.graph, asked_for

    def text(self, scale: float) -> str:
        situation = self._situation
        listing = self._listing(int(_CODE * scale))
        return facts.paragraphs(
            self._failure(situation.failing[0], min(4.0, 16 * scale)),
            self._other_failures(scale),
            facts.last_change(situation, min(6.0, 16 * scale)),
            libraries.of_failure(situation, min(4.0, 16 * scale)),
            facts.hint(situation),
            f"The code:\n{listing.text()}" if listing.nodes else "",
            "" if listing.shows(situation.node) else self._excerpt(),
            self._suspicion(min(3.0, 12 * scale)),
            self._unseen(listing, int(_NAMES * scale)),
        )

    def _failure(self, result: TestResult, scale: float) -> str:
        test = facts.test_code(self._situation, result, int(500 * scale))
        rows = [f"{facts.clipped(result.id, 200)} fails" + (f":\n{facts.fenced(test)}" if test else ".")]
        rows.append(facts.test_values(result, test, int(70 * scale)))
        rows.append(facts.account(result, self._situation.protected, scale))
        return "\n".join(filter(None, rows))

    def _other_failures(self, scale: float) -> str:
        rows: dict[str, str] = {}
        for result in self._situation.failing[1 : 5 * _MOST_OTHER_FAILURES]:
            frames = [frame for frame in result.failure.frames if frame.file == result.file] if result.failure else []
            where = f" at `{facts.clipped(frames[-1].code, 150)}`" if frames else ""
            how = facts.error_line(result.failure, 200).partition("\n")[0] if result.failure else result.status
            rows.setdefault(where + how, f"- {facts.clipped(result.id.rpartition('::')[2], 100)}{where}: {how}")
        shown = list(rows.values())[: min(_MOST_OTHER_FAILURES, round(30 * scale))]
        return "These fail too:\n" + "\n".join(shown) if shown else ""

    def _listing(self, characters: int) -> Listing:
        """What matters most is added first."""
        graph, suspect = self._graph, self._situation.node
        listing = Listing(graph, characters)
        listing.add([suspect, *reversed(self._asked_for)])
        listing.add(child for node in self._asked_for if node.kind == "class" for child in graph.children(node.id))
        others = [graph.node(each.node) for each in self._situation.suspects]
        used = [graph.node(edge.target) for edge in graph.edges_from(suspect.id, "calls", "reads")]
        used = [node for node in used if node.file and not node.instance]
        listing.add(others[:3])
        listing.add(node for node in used if node.kind == "variable" or node in self._ran)
        owner = graph.parent(suspect.id)
        if owner and owner.kind == "class":
            listing.add([*filter(None, [graph.members(owner.id).get("__init__")]), owner])
        listing.add(node for node in (*self._path[1:], *others[3:8], *used) if node.kind != "module")
        listing.add([graph.module_of(suspect.file)])
        return listing

    def _excerpt(self) -> str:
        node = self._situation.node
        found = windows(self._situation)
        return f"Part of `{node.qualname}`, in {node.file}:\n{facts.fenced(found[0].text)}" if found else ""

    def _suspicion(self, scale: float) -> str:
        situation, path = self._situation, self._path
        rows = [f"The fault may be in `{situation.node.qualname}`, in {situation.node.file}. {situation.suspect.why}"]
        if len(path) > 2:
            rows.append(f"The test reaches it through {' -> '.join(node.qualname for node in path[1:-1])}.")
        rows.append(facts.call_facts(situation, scale))
        others = [f"`{each.qualname}`" for each in situation.suspects[:6] if each.node != situation.node.id]
        rows.append(f"Other suspects: {', '.join(others)}." if others else "")
        return "\n".join(filter(None, rows))

    def _unseen(self, listing: Listing, characters: int) -> str:
        by_file: dict[str, list[str]] = {}
        for node in self._ran:
            if node.kind == "function" and not listing.shows(node):
                by_file.setdefault(node.file, []).append(node.qualname)
        rows = "\n".join(f"{file}: {', '.join(names)}" for file, names in by_file.items())
        return f"The test also ran:\n{facts.clipped(rows, characters)}" if rows else ""

    @cached_property
    def _ran(self) -> list[Node]:
        situation = self._situation
        ran = nodes_run_by(self._graph, situation.outcome, situation.failing[:1])
        return [node for node in ran if node.file not in situation.protected]

    @cached_property
    def _path(self) -> list[Node]:
        """From the test to the suspect."""
        test = node_of_test(self._graph, self._situation.failing[0])
        return self._graph.path(test.id, self._situation.node.id, "calls", "reads") if test else []
