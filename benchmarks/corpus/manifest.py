"""The packages and cases that dev.json lists."""

import json
from functools import cache
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# No weight or rule in regraft is chosen by looking at these.
HELD_OUT = frozenset({"marshmallow", "pyflakes", "tabulate", "tomlkit"})


class CorpusError(Exception):
    """A case cannot be found or built."""


@cache
def _manifest() -> Json:
    return json.loads(Path(__file__).with_name("dev.json").read_bytes())


def cases() -> list[Json]:
    return _manifest()["cases"]


def case_named(name: str) -> Json:
    for case in cases():
        if case["id"] == name:
            return case
    raise CorpusError(f"The corpus has no case {name}.")


def package_of(case: Json) -> Json:
    return _manifest()["packages"][case["package"]]
