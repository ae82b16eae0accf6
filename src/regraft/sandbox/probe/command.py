"""The user's command, as one more test. It passes if it exits with 0."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest

from .channel import Json
from .failures import Described
from .reporter import Reporter

COMMAND = "<command>"
_LAST_BYTES = 1500


class Command:
    def __init__(self, reporter: Reporter, settings: Json) -> None:
        self._reporter, self._settings = reporter, settings

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        """Last, as it may leave files behind."""
        if self._reporter.job["share"][0] == 0:
            path = Path(self._reporter.paths.root, COMMAND)
            items.append(_Item.from_parent(session, name=COMMAND, nodeid=COMMAND, path=path, run=self._run))

    def _run(self) -> None:
        with TemporaryDirectory() as folder, Path(folder, "output").open("w+b") as output:
            code = subprocess.call(
                self._settings["command"],
                shell=True,
                cwd=self._reporter.paths.root,
                env=self._environment(folder),
                stdout=output,
                stderr=output,
            )
            output.seek(max(0, output.seek(0, os.SEEK_END) - _LAST_BYTES))
            said = output.read().decode(errors="replace").strip()
            files = sorted(Path(folder).glob("*.json"), key=os.path.getmtime)
            reports = [json.loads(file.read_bytes()) for file in files]
        for report in reports:
            self._reporter.tracer.add_lines({path: dict(turns) for path, turns in report["lines"].items()})
        if code:
            crashes = [report["failure"] for report in reports if report["failure"]]
            last_line = said.rpartition("\n")[2]
            message = f"it exits with {code}: {last_line}\n{said}" if said else f"it exits with {code}"
            raise Described(crashes[-1] if crashes else {"error": "CommandFailed", "message": message})

    def _environment(self, folder: str) -> dict[str, str]:
        settings, job = self._settings, self._reporter.job
        orders = {name: settings[name] for name in ("repo", "environments", "links")}
        orders.update(root=self._reporter.paths.root[:-1], trace=job["trace"], values=job["values"], folder=folder)
        site = settings["tools"] + "/site"
        python_path = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry not in ("", site)]
        return {
            **os.environ,
            "PATH": os.pathsep.join([settings["tools"] + "/bin", os.environ.get("PATH", "")]),
            "PYTHONPATH": os.pathsep.join([site, *python_path]),
            "REGRAFT_COMMAND": json.dumps(orders),
            "REGRAFT_COMMAND_TRACED": "1" if job["trace"] else "",
        }


class _Item(pytest.Item):
    def __init__(self, *, run: Any, **more: Any) -> None:
        super().__init__(**more)
        self._run = run

    def runtest(self) -> None:
        self._run()
