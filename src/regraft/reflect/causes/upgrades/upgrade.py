"""One thing that the code uses, and that an installed library no longer takes."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Place = tuple[str, int]
UpgradeKind = Literal["path", "member", "keyword", "call"]
_MOST_PLACES = 8


class Upgrade(Struct, frozen=True):
    # "path": a module or a name in one is gone. "member": an object's attribute is. "keyword": a parameter is.
    # "call": a call lacks an argument. A deprecation that fails a test counts as gone.
    kind: UpgradeKind
    # The name itself, its class and name, or the function that is called.
    path: str
    # The word that is out of date.
    name: str
    # As pip knows it, or "Python".
    distribution: str
    version: str
    # What the error or the warning says.
    advice: str
    places: tuple[Place, ...]
    # The failing tests that run into it. None do while it is hidden behind another, or is not tested.
    tests: tuple[str, ...] = ()
    is_deprecated: bool = False

    @property
    def library(self) -> str:
        return f"{self.distribution} {self.version}".strip()

    @property
    def problem(self) -> str:
        if self.is_deprecated:
            return f"{self.library} has deprecated `{self.name if self.kind == 'keyword' else self.path}`."
        if self.kind == "keyword":
            return f"In {self.library}, `{self.path}` takes no `{self.name}`."
        if self.kind == "call":
            return f"In {self.library}, `{self.path}` needs other arguments."
        return f"{self.library} has no `{self.path}`."

    @property
    def sentence(self) -> str:
        places = ", ".join(f"{file}:{line}" for file, line in self.places[:_MOST_PLACES])
        more = len(self.places) - _MOST_PLACES
        return f"{self.problem} It is used at {places}{f' and {more} more' * (more > 0)}."


def met_by(upgrades: Sequence[Upgrade], tests: Sequence[str]) -> list[Upgrade]:
    return [upgrade for upgrade in upgrades if not set(tests).isdisjoint(upgrade.tests)]
