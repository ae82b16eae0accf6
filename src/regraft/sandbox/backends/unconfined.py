"""No isolation, by the user's choice. The tests still run on a copy, and their processes are still ended."""

import json
import os
import sys
from pathlib import Path
from subprocess import Popen

from regraft.sandbox.backends.protocol import Jail


def kept(command: list[str], landlock_rules: dict[str, object] | None = None) -> list[str]:
    """The command, run by the keeper. -E keeps the tests' PYTHONPATH away from a process outside the jail."""
    keeper = Path(__file__).with_name("keeper.py")
    return [sys.executable, "-E", "-P", str(keeper), str(os.getpid()), json.dumps(landlock_rules), *command]


class Unconfined:
    name = "none"
    mounts = False
    confines = False

    def obstacle(self) -> str | None:
        return None

    def wrap(self, command: list[str], jail: Jail) -> list[str]:
        return kept(command)

    def stop(self, process: Popen[bytes]) -> None:
        process.terminate()
        process.wait()
