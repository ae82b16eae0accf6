"""What is known of each file alone. It outlives an edit of the other files."""

from collections.abc import Iterable

from msgspec import Struct

from regraft.asg.extract.facts import Facts
from regraft.asg.extract.file import extract
from regraft.asg.parsing import parsed
from regraft.asg.source import Source


class Files(Struct, frozen=True):
    # Why a file was skipped or parsed only in part, by path.
    problems: dict[str, str] = {}
    # The paths, less their suffix, of modules that exist but have no source here.
    opaque: frozenset[str] = frozenset()
    # The name of the repo's folder.
    folder: str = ""
    sources: dict[str, Source] = {}
    facts: dict[str, Facts] = {}

    def including(self, changed: Iterable[Source]) -> "Files":
        problems, sources, facts = dict(self.problems), dict(self.sources), dict(self.facts)
        for source, tree in parsed(changed):
            for known in (problems, sources, facts):
                known.pop(source.path, None)
            if isinstance(tree, str):
                problems[source.path] = tree
                continue
            sources[source.path], facts[source.path] = source, extract(source, tree)
            if (error_at := facts[source.path].error_at) is not None:
                problems[source.path] = f"parsed in part: a syntax error near line {source.line_of(error_at)}"
        problems, sources, facts = (
            dict(sorted(problems.items())),
            dict(sorted(sources.items())),
            dict(sorted(facts.items())),
        )
        return Files(problems, self.opaque, self.folder, sources, facts)

    @property
    def without_source(self) -> frozenset[str]:
        return self.opaque | {path.removesuffix(".py") for path in self.problems if path not in self.facts}
