"""What a patch asks of a project's users, beyond what the project says that it needs."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from regraft.asg.graph import Graph
from regraft.asg.source import Source
from regraft.reflect.causes.requirements import is_required, requirement_texts
from regraft.reflect.causes.upgrades.reaching import libraries_of
from regraft.sandbox.inquiring import RepoPython

_DECLARED = re.compile(
    r"""(?:(?:requires.python|python.requires)\s*=\s*["']?\s*[>~=]=\s*|Programming Language :: Python :: )(\d)\.(\d+)"""
)


def new_needs(repo: Path, before: Graph, changed: Mapping[str, Source], python: RepoPython) -> tuple[str, ...]:
    after = before.updated(changed.values())
    return (*_newer_python(repo, before, changed), *_new_packages(repo, before, after, python))


def _newer_python(repo: Path, before: Graph, changed: Mapping[str, Source]) -> Iterator[str]:
    declared = [
        (int(major), int(minor)) for text in requirement_texts(repo) for major, minor in _DECLARED.findall(text)
    ]
    pairs = [(before.sources[path], source) for path, source in changed.items() if path in before.sources]
    oldest = [(_oldest_python(old), _oldest_python(new)) for old, new in pairs if declared]
    needed = [now for was, now in oldest if now > was]
    if needed and max(needed) > min(declared):
        new, old = (".".join(map(str, version)) for version in (max(needed), min(declared)))
        yield f"The patch needs Python {new} or later, and the project says that it supports {old}."


def _oldest_python(source: Source) -> tuple[int, int]:
    import vermin  # type: ignore[import-untyped]

    try:
        return min(filter(None, vermin.detect(source.code.decode())), default=(0, 0))
    except vermin.InvalidVersionException:  # It has parts for Python 2 alone and parts for 3 alone.
        return 0, 0


def _new_packages(repo: Path, before: Graph, after: Graph, python: RepoPython) -> Iterator[str]:
    old, new = (set(libraries_of(graph)) for graph in (before, after))
    for each in python.describe(sorted(new - old)):
        if each.distribution != "Python" and not is_required(repo, each.distribution.replace("-", "_")):
            yield f"The patch imports {each.distribution}: add it to the project's requirements."
