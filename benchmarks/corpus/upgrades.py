"""Old releases, as they were published, under a newer Python or newer libraries than they were written for."""

import hashlib
import json
import sys
from pathlib import Path

from benchmarks.corpus.build import Case
from benchmarks.corpus.manifest import Json
from benchmarks.corpus.releases import CACHE, one_at_a_time, python_with_pip, release
from benchmarks.corpus.tree import run


def upgrade_cases(unseen: bool) -> list[Json]:
    name = "upgrades-unseen.json" if unseen else "upgrades.json"
    return list(json.loads(Path(__file__).with_name(name).read_bytes())["cases"])


def build_upgrade(entry: Json) -> Case:
    args = ["-o", "addopts=", "-o", "filterwarnings=", "-o", f"pythonpath={entry['import_root']}"]
    args += [*entry.get("pytest_options", []), "--continue-on-collection-errors"]
    args += [*(f"--deselect={test}" for test in entry["deselect"]), *entry["test_paths"]]
    tree = release(entry["name"], entry["version"], entry["sha256"])
    return Case(tree, (), (), environment(entry["python"], entry["pins"]), tuple(args), entry["test_count"])


@one_at_a_time
def environment(version: str, pins: list[str]) -> Path:
    digest = hashlib.sha256(" ".join(sorted(pins)).encode()).hexdigest()[:12]
    venv = CACHE / "venvs" / f"upgrade-{version}-{digest}"
    python, stamp = venv / "bin" / "python", venv / "requirements.txt"
    if not (stamp.exists() and python.exists()):
        run(_interpreter(version), "-m", "venv", "--clear", "--without-pip", venv)
        run(python_with_pip(), "-m", "pip", "--python", python, "install", "--no-deps", *pins)
        stamp.write_text("\n".join(pins))
    return python


def _interpreter(version: str) -> str | Path:
    """This Python, or else conda-forge's."""
    if version == "{}.{}".format(*sys.version_info):
        return sys.executable
    prefix = CACHE / "pythons" / version
    if not (prefix / "bin" / "python").exists():
        run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", f"python={version}")
    return prefix / "bin" / "python"
