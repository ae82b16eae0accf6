"""From a wheel and an empty cache to a first repair, with no compiler in reach."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.saving import CHECKOUT, save


def main() -> None:
    """Time the install by uv and by pip, each with `repair --model none` on an example after it."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", folder], cwd=CHECKOUT, check=True)
        wheel = next(Path(folder).glob("*.whl"))
        figures = {installer: measure(Path(folder, installer), installer, wheel) for installer in ("uv", "pip")}
    print(figures)
    save("install", figures)


def measure(folder: Path, installer: str, wheel: Path) -> dict[str, float]:
    (folder / "path").mkdir(parents=True)
    # `uv run` names the program itself, where PATH may have only a version manager's script.
    programs = {
        "uv": os.environ.get("UV") or shutil.which("uv"),
        "bwrap": shutil.which("bwrap"),
        "python3": sys.executable,
    }
    for name, program in programs.items():
        (folder / "path" / name).symlink_to(Path(program).resolve())
    shutil.copytree(CHECKOUT / "examples/upgrade", folder / "repo")
    places = ("XDG_CACHE_HOME", "UV_CACHE_DIR", "PIP_CACHE_DIR", "UV_TOOL_DIR", "REGRAFT_HOME")
    environment = os.environ | {name: str(folder / name) for name in places}
    environment |= {"PATH": str(folder / "path"), "UV_TOOL_BIN_DIR": str(folder / "env/bin"), "VIRTUAL_ENV": ""}
    installing = {
        "uv": [["uv", "tool", "install", "--python", "python3", wheel]],
        "pip": [["python3", "-m", "venv", folder / "env"], [folder / "env/bin/pip", "install", wheel]],
    }
    seconds = {}
    repairing = [[folder / "env/bin/regraft", "repair", "--model", "none"]]
    for name, commands in (("install", installing[installer]), ("repair", repairing)):
        started = time.perf_counter()
        for command in commands:
            subprocess.run(command, cwd=folder / "repo", env=environment, input=b"", capture_output=True, check=True)
        seconds[name] = round(time.perf_counter() - started, 1)
    return seconds
