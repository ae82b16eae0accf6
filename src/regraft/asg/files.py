"""What is known of each file alone. It outlives an edit of the other files."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct

from regraft.asg.extract.facts import Facts
from regraft.asg.source import Source
from regraft.asg.workers import read_all

T = TypeVar("T")


class ParsedFiles(Struct, frozen=True):
    # Why a file was skipped or parsed only in part, by path.
    problems: dict[str, str] = {}
    # The paths, less their suffix, of modules that exist but have no source here.
    opaque: frozenset[str] = frozenset()
    # The name of the repo's folder.
    folder: str = ""
    sources: dict[str, Source] = {}
    facts: dict[str, Facts] = {}

    def including(self, changed: Iterable[Source]) -> "ParsedFiles":
        problems, sources, facts = dict(self.problems), dict(self.sources), dict(self.facts)
        latest = {source.path: source for source in changed}
        for path in latest:
            for known in (problems, sources, facts):
                known.pop(path, None)
        for path, found in read_all([source for source in latest.values() if source.exists]).items():
            if isinstance(found, str):
                problems[path] = found
                continue
            sources[path], facts[path] = latest[path], found
            if found.error_at is not None:
                problems[path] = f"parsed in part: a syntax error near line {latest[path].line_of(found.error_at)}"
        return ParsedFiles(_by_path(problems), self.opaque, self.folder, _by_path(sources), _by_path(facts))

    @property
    def without_source(self) -> frozenset[str]:
        return self.opaque | {path.removesuffix(".py") for path in self.problems if path not in self.facts}


def _by_path(known: dict[str, T]) -> dict[str, T]:
    return {path: known[path] for path in sorted(known)}
