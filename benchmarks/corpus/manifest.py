"""The packages and cases that dev.json and unseen.json list."""

import json
from functools import cache
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# No weight in regraft is fitted to these.
HELD_OUT = frozenset({"marshmallow", "pyflakes", "tabulate", "tomlkit"})


class CorpusError(Exception):
    """A case cannot be found or built."""


@cache
def _manifest(name: str) -> Json:
    return json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())


def cases() -> list[Json]:
    return _manifest("dev")["cases"]


def unseen_cases() -> list[Json]:
    """More real bugs, from packages that are all held out."""
    return _manifest("unseen")["cases"]


def case_named(name: str) -> Json:
    for case in (*cases(), *unseen_cases()):
        if case["id"] == name:
            return case
    raise CorpusError(f"The corpus has no case {name}.")


def package_of(case: Json) -> Json:
    return (_manifest("dev")["packages"] | _manifest("unseen")["packages"])[case["package"]]
