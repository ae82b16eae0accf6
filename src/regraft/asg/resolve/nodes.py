"""A node, with an id of its own, for each definition and for each external name that is used."""

import re
from collections.abc import Iterable, Mapping

from regraft.asg.extract.facts import Definition, Facts, Variable
from regraft.asg.resolve.layout import External, Layout, Module
from regraft.asg.schema import Node
from regraft.asg.source import Source

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")


class Nodes:
    def __init__(self, layout: Layout, facts: Mapping[str, Facts], sources: Mapping[str, Source]) -> None:
        self.by_id: dict[str, Node] = {}
        self.ids: dict[Definition, str] = {}
        self.body_lines: dict[str, int] = {}
        self._uses: dict[str, int] = {}
        self._externals: dict[str, str] = {}
        # Modules choose first, and among them those that can be imported by that name.
        for file, module in sorted(layout.by_file.items(), key=lambda item: (not item[1].used, -len(item[1].children))):
            self.ids[facts[file].module.definition] = self._unique(module.name or "__init__")
        for file, found in facts.items():
            self._add_file(found, sources[file])

    def of(self, origin: Module | External) -> str:
        """The id of a module or of an external name, which gets its node here."""
        if isinstance(origin, Module) and origin.facts:
            return self.ids[origin.facts.module.definition]
        if origin.name not in self._externals:
            id = self._externals[origin.name] = self._unique(origin.name or ".")
            self.by_id[id] = Node(id, "external", "", origin.name, 0, 0, 0, 0)
        return self._externals[origin.name]

    def existing(self, origins: Iterable[Variable | Module | External]) -> str | None:
        """The id of the first of these that has a node. A local variable has none."""
        for origin in origins:
            if isinstance(origin, Variable):
                if origin.definitions:
                    return self.ids[min(origin.definitions, key=lambda found: found.overload)]
            elif origin.name in self._externals or (isinstance(origin, Module) and origin.facts):
                return self.of(origin)
        return None

    def _unique(self, wanted: str) -> str:
        uses = self._uses[wanted] = self._uses.get(wanted, 0) + 1
        return wanted if uses == 1 else self._unique(f"{wanted}#{uses}")

    def _add_file(self, facts: Facts, source: Source) -> None:
        module_id = self.ids[facts.module.definition]
        for found in sorted(facts.definitions[1:], key=lambda found: found.overload):
            self.ids[found] = self._unique(f"{module_id}.{found.qualname}")
        tests = _tests(facts) if _TEST_FILE.search(source.path) else set()
        for found in sorted(facts.definitions, key=lambda found: found.start):
            id, first, last = self.ids[found], source.line_of(found.start), source.line_of(max(found.end - 1, 0))
            self.body_lines[id] = found.body_line or first
            self.by_id[id] = Node(
                id,
                found.kind,
                source.path,
                found.qualname,
                first,
                last,
                found.start,
                found.end,
                found in tests,
                found.instance,
            )


def _tests(facts: Facts) -> set[Definition]:
    """Functions that are named as pytest wants them, and the classes and the module that hold them."""
    tests: set[Definition] = set()
    for found in facts.definitions:
        if found.kind == "function" and found.qualname.rpartition(".")[2].startswith("test"):
            around = [found]
            while parent := around[-1].parent:
                around.append(parent)
            if all(outer.kind != "function" for outer in around[1:]):
                tests.update(around)
    return tests
