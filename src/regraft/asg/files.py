"""What is known of each file alone. It outlives an edit of the other files."""

from collections.abc import Iterable

from msgspec import Struct

from regraft.asg.discovery import MAX_BYTES, TOO_LARGE
from regraft.asg.extract.facts import Facts
from regraft.asg.extract.file import MAX_INDENTS, MAX_NESTING, NestedTooDeeply, extract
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
        for source in changed:
            for known in (problems, sources, facts):
                known.pop(source.path, None)
            found, problem = _read(source)
            if found:
                sources[source.path], facts[source.path] = source, found
            if problem:
                problems[source.path] = problem
        problems, sources, facts = (
            dict(sorted(problems.items())),
            dict(sorted(sources.items())),
            dict(sorted(facts.items())),
        )
        return Files(problems, self.opaque, self.folder, sources, facts)

    @property
    def without_source(self) -> frozenset[str]:
        return self.opaque | {path.removesuffix(".py") for path in self.problems if path not in self.facts}


def _read(source: Source) -> tuple[Facts | None, str | None]:
    if len(source.data) > MAX_BYTES:
        return None, TOO_LARGE
    try:
        _ = source.code
    except (SyntaxError, UnicodeError, LookupError):
        return None, "skipped: not text in the encoding that Python would read it in"
    try:
        facts = extract(source)
    except NestedTooDeeply:
        return None, f"skipped: nested more than {MAX_NESTING} levels or {MAX_INDENTS} indents deep"
    if facts.error_at is None:
        return facts, None
    return facts, f"parsed in part: a syntax error near line {source.line_of(facts.error_at)}"
