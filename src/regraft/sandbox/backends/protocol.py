"""What a back end is asked for, and what it offers."""

from pathlib import Path
from subprocess import Popen
from typing import Protocol

from msgspec import Struct


class Jail(Struct, frozen=True):
    repo: Path
    copy: Path
    home: Path
    tmp: Path
    # Beside those three.
    writable: tuple[Path, ...]
    readable: tuple[Path, ...]
    # Parts of the repo that were not copied, and are read where they are.
    shared: tuple[Path, ...]
    network: bool


class Backend(Protocol):
    name: str
    # Whether the copy appears at the repo's own path.
    mounts: bool
    # Whether it stops writes outside the jail.
    confines: bool

    def obstacle(self) -> str | None:
        """Why it cannot be used here, and what to do about that."""

    def wrap(self, command: list[str], jail: Jail) -> list[str]: ...

    def stop(self, process: Popen[bytes]) -> None:
        """Ends the process and all that it started, and waits for that."""
