"""From failures to what the installed libraries have changed, by asking the repo's interpreter."""

import builtins
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.asg.surgery.imports import sources_with
from regraft.asg.surgery.uses import Use, last_name, spellings
from regraft.asg.syntax import parts, text
from regraft.reflect.causes import errors
from regraft.reflect.causes.upgrades.reaching import (
    LibraryUse,
    libraries_of,
    library_uses,
    library_uses_in,
    python_that_removed,
    uses_of,
)
from regraft.reflect.causes.upgrades.upgrade import Place, Upgrade, UpgradeKind
from regraft.sandbox.inquiring import LibraryObject, RepoPython
from regraft.sandbox.outcome import Failure, Frame, Outcome, TestResult

_MOST_FAILURES = 40
_COMMON = (str, bytes, list, dict, set)


def find_upgrades(
    graph: Graph, outcome: Outcome, failing: Sequence[TestResult], python: RepoPython
) -> tuple[Upgrade, ...]:
    """Those that tests run into, and then every other name that the installed libraries lack."""
    finder, found = _Finder(graph, outcome, python), dict[tuple[str, str], Upgrade]()
    tests_by_error: dict[tuple[str, Place], list[TestResult]] = {}
    for result in failing:
        frames = [frame for frame in result.failure.frames if frame.file in graph.sources] if result.failure else []
        if result.failure and frames and errors.may_be_a_librarys(result.failure):
            tests_by_error.setdefault((result.failure.message, (frames[-1].file, frames[-1].line)), []).append(result)
    for (_, place), results in list(tests_by_error.items())[:_MOST_FAILURES]:
        assert results[0].failure
        for upgrade in finder.behind(results[0].failure, Frame(*place, function="", in_repo=True)):
            known = found.get((upgrade.path, upgrade.name), upgrade)
            found[upgrade.path, upgrade.name] = replace(known, tests=(*known.tests, *(each.id for each in results)))
    others = finder.all_missing() if found else ()
    return (*found.values(), *(each for each in others if (each.path, each.name) not in found))


def spelled_at(graph: Graph, upgrade: Upgrade) -> list[Use]:
    """Where a member or keyword that is out of date is spelled."""
    files = dict.fromkeys(file for file, _ in upgrade.places)
    found = (use for file in files for use in spellings(graph.sources[file], upgrade.name))
    placed = (use for use in found if (use.file, use.line) in upgrade.places)
    return [use for use in placed if (use.is_keyword if upgrade.kind == "keyword" else _is_attribute(use))]


class _Finder:
    def __init__(self, graph: Graph, outcome: Outcome, python: RepoPython) -> None:
        self._graph, self._outcome, self._python = graph, outcome, python

    def behind(self, failure: Failure, frame: Frame) -> list[Upgrade]:
        here = [use for use in library_uses_in(self._graph, frame.file) if use.is_at(frame.line)]
        found = [
            *(each for each in self._missing(here) if each.name in failure.message),
            *self._unfit(failure, here),
            *self._of_an_object(failure, frame),
            *self._deprecated(failure, frame, here),
        ]
        return [replace(each, advice=each.advice or failure.message[:1500]) for each in found[:1]]

    def all_missing(self) -> list[Upgrade]:
        return self._missing([use for use in library_uses(self._graph) if not use.is_guarded])

    def _missing(self, uses: Sequence[LibraryUse]) -> list[Upgrade]:
        paths, found = sorted({use.path for use in uses}), {}
        for path, there in zip(paths, self._python.describe(paths), strict=True):
            name = path.removeprefix(there.path).lstrip(".").partition(".")[0]
            missing = f"{there.path}.{name}".lstrip(".")
            if name and (there.path or python_that_removed(name)):
                library = there if there.path else self._python.describe(["sys"])[0]
                places = _places(use for use in uses_of(self._graph, missing) if not use.is_guarded or use in uses)
                found[missing] = _upgrade("path", missing, name, library, places, there.advice)
        return list(found.values())

    def _unfit(self, failure: Failure, here: Sequence[LibraryUse]) -> Iterator[Upgrade]:
        callee = errors.unfit_callee(failure).removesuffix(".__init__").rpartition(".")[2]
        keyword = next((each.name for each in errors.absences(failure) if each.kind == "keyword"), "")
        for use in (use for use in here if use.call and use.path.rpartition(".")[2] == callee):
            calls = [each for each in uses_of(self._graph, use.path) if each.call and each.path == use.path]
            library = self._python.describe([use.path])[0]
            if keyword:
                yield _upgrade("keyword", use.path, keyword, library, self._keyword_places(keyword, callee))
            else:
                alike = [each for each in calls if _shape(each) == _shape(use)]
                yield _upgrade("call", use.path, callee, library, _places(alike))

    def _of_an_object(self, failure: Failure, frame: Frame) -> Iterator[Upgrade]:
        for kind, name, owner in errors.absences(failure):
            class_name, _, method = owner.rpartition(".") if kind == "keyword" else (owner, "", "")
            if kind in ("member", "keyword") and (class_ := self._class(class_name)) and name not in class_.members:
                if kind == "keyword":
                    callee = class_name if method == "__init__" else method
                    yield _upgrade(
                        "keyword", f"{class_.path}.{method}", name, class_, self._keyword_places(name, callee)
                    )
                elif places := self._member_places(name, frame):
                    yield _upgrade("member", f"{class_.path}.{name}", name, class_, places)

    def _deprecated(self, failure: Failure, frame: Frame, here: Sequence[LibraryUse]) -> Iterator[Upgrade]:
        """The first word of the warning that the line spells is what it is about."""
        source, library = self._graph.sources[frame.file], self._warning_library(failure, here)
        for word in errors.deprecated_words(failure) if library else ():
            assert library
            named = [use for use in here if use.path.rpartition(".")[2] == word]
            spelled = [use for use in spellings(source, word) if use.line == frame.line]
            if keyword := next((use for use in spelled if use.is_keyword), None):
                callee = _callee(keyword)
                path = next((use.path for use in here if use.path.endswith(f".{callee}")), callee)
                found = _upgrade("keyword", path, word, library, self._keyword_places(word, callee))
            elif named:
                found = _upgrade("path", named[0].path, word, library, _places(uses_of(self._graph, named[0].path)))
            elif any(map(_is_attribute, spelled)) and (places := self._member_places(word, frame)):
                found = _upgrade("member", word, word, library, places)
            else:
                continue
            yield replace(found, is_deprecated=True)

    def _warning_library(self, failure: Failure, here: Sequence[LibraryUse]) -> LibraryObject | None:
        if not errors.deprecated_words(failure):
            return None
        tops = libraries_of(self._graph)
        through = [top for frame in failure.frames if not frame.in_repo for top in tops if f"/{top}" in frame.file]
        return self._python.describe([*through, *(use.path.partition(".")[0] for use in here), "sys"][:1])[0]

    def _class(self, name: str) -> LibraryObject | None:
        """A builtin lacks a name because it is the wrong value, and a class of the repo because that is unwritten."""
        graph = self._graph
        is_own = any(node.kind == "class" and node.name == name for node in graph.nodes)
        if not name or is_own or hasattr(builtins, name) or name == "NoneType":
            return None
        modules = libraries_of(graph)
        return self._python.class_named(name, modules) if modules else None

    def _member_places(self, name: str, frame: Frame) -> tuple[Place, ...]:
        """If other objects have the name, only where it failed. A line that a passing test ran is not broken."""
        graph, passed = self._graph, self._outcome.passed
        found = [use for source in sources_with(graph, name) for use in spellings(source, name) if _is_attribute(use)]
        if any(node.name == name and node.file for node in graph.nodes) or any(hasattr(each, name) for each in _COMMON):
            return _places(use for use in found if (use.file, use.line) == (frame.file, frame.line))
        ran = [lines for test, lines in self._outcome.trace.lines.items() if test in passed]
        imported = {use.syntax for use in library_uses(graph)}
        stale = (use for use in found if not any(use.line in lines.get(use.file, ()) for lines in ran))
        return _places(use for use in stale if use.expression not in imported)

    def _keyword_places(self, keyword: str, callee: str) -> tuple[Place, ...]:
        found = (use for source in sources_with(self._graph, keyword) for use in spellings(source, keyword))
        return _places(use for use in found if use.is_keyword and _callee(use) == callee)


def _upgrade(
    kind: UpgradeKind, path: str, name: str, library: LibraryObject, places: tuple[Place, ...], advice: str = ""
) -> Upgrade:
    return Upgrade(kind, path, name, library.distribution, library.version, advice, places)


def _places(uses: Iterable[LibraryUse | Use]) -> tuple[Place, ...]:
    return tuple(sorted({(use.file, use.line) for use in uses}))


def _is_attribute(use: Use) -> bool:
    return use.expression != use.syntax


def _callee(keyword: Use) -> str:
    listed = keyword.syntax.parent and keyword.syntax.parent.parent
    return text(last_name(listed.prev_sibling)) if listed and listed.prev_sibling else ""


def _shape(use: LibraryUse) -> list[str]:
    """The keywords of a call, with an empty one for each positional argument."""
    given = parts(use.call.children[-1]) if use.call else []
    return [text(each.children[0]) if each.type == "keyword_argument" else "" for each in given]
