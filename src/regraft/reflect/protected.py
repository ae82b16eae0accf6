"""Which files are tests, their helpers or their configuration. They are never suspects, and never edited."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from regraft.asg.graph import Graph
from regraft.sandbox.outcome import Outcome

_TEST_PATH = re.compile(
    r"(^|/)(tests?/|test_[^/]*$|[^/]*_tests?\.py$|(tests?|conftest|setup|noxfile|sitecustomize|usercustomize)\.py$)"
    r"|^testing/"
)
_TEST_WORD = re.compile(r"(?<![a-z])((unit)?test(s|ing|utils?|helpers?)?|specs?|checks|qa|e2e|fixtures)(?![a-z])")
_TEST_LIBRARY = re.compile(rb"^(import|from) (pytest|unittest|hypothesis|mock)\b", re.MULTILINE)


class Protected:
    """A container of paths."""

    def __init__(self, graph: Graph, outcome: Outcome) -> None:
        self._graph, self._outcome = graph, outcome
        self._collected = {result.file for result in outcome.results if result.kind == "test"}
        self._known: dict[str, bool] = {}

    def __contains__(self, path: object) -> bool:
        path = str(path)
        if path not in self._known:
            # Helpers may import each other in a circle.
            self._known[path] = True
            self._known[path] = self._is_test(path) or self._is_helper(path)
        return self._known[path]

    def _is_test(self, path: str) -> bool:
        if path in self._collected or _TEST_PATH.search(path):
            return True
        # A pattern such as `*.py` says nothing of any file.
        patterns = (pattern for pattern in self._outcome.test_patterns if pattern.strip("*") != ".py")
        return any(PurePosixPath(path).match(pattern) for pattern in patterns)

    def _is_helper(self, path: str) -> bool:
        """The code under test may also be imported by tests alone, so a helper must look like one too."""
        if path not in self._graph.sources or self._has_own_test(path):
            return False
        if not (self._is_among_tests(path) or _TEST_LIBRARY.search(self._graph.sources[path].code)):
            return False
        return all(file in self for file in self._importers(path))

    def _has_own_test(self, path: str) -> bool:
        stem = PurePosixPath(path).stem
        return any(PurePosixPath(file).stem in (f"test_{stem}", f"{stem}_test") for file in self._collected)

    def _is_among_tests(self, path: str) -> bool:
        """In a folder that is for tests, whose tests are of code elsewhere; or beside them, with a name like theirs."""
        place = PurePosixPath(path)
        if _TEST_WORD.search(place.stem.lower()):
            return any(PurePosixPath(file).parent == place.parent for file in self._collected)
        for folder in place.parents[:-1]:
            is_listed = any(fnmatchcase(str(folder), str(PurePosixPath(each))) for each in self._outcome.test_paths)
            if (is_listed or _TEST_WORD.search(folder.name.lower())) and self._tests_code_elsewhere(f"{folder}/"):
                return True
        return False

    def _tests_code_elsewhere(self, folder: str) -> bool:
        graph = self._graph
        tests = [file for file in graph.sources if file.startswith(folder) and self._is_test(file)]
        edges = (edge for file in tests for edge in graph.edges_from(graph.module_of(file).id, "imports"))
        imported = {graph.node(edge.target).file for edge in edges}
        return any(file and not file.startswith(folder) and not self._is_test(file) for file in imported)

    def _importers(self, path: str) -> set[str]:
        graph, module = self._graph, self._graph.module_of(path)
        nodes = [module, *graph.children(module.id)]
        return {graph.node(edge.source).file for node in nodes for edge in graph.edges_to(node.id, "imports")} - {path}
