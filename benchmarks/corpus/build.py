"""A case: its broken and good trees, and how its tests are run."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus.edits import edit_file, rename, splice
from benchmarks.corpus.manifest import Json, package_of
from benchmarks.corpus.releases import environment, release
from benchmarks.corpus.tree import Tree


@dataclass(frozen=True)
class Case:
    broken: Tree
    # The true fix first. A rename may be finished or undone, so there may be two.
    fixed: tuple[Tree, ...]
    # File and qualified name.
    fault_sites: tuple[tuple[str, str], ...]
    python: Path
    pytest_args: tuple[str, ...]
    # How many tests pass with the true fix.
    test_count: int


def build(entry: Json) -> Case:
    package = package_of(entry)
    broken, good = trees(package, entry)
    args = ["-o", "addopts=", "-o", f"pythonpath={package['import_root']}"]
    args += ["--continue-on-collection-errors", *(f"--deselect={test}" for test in package["deselect"])]
    return Case(
        broken,
        fixed=(good, release(package["name"], package["version"], package["sha256"])),
        fault_sites=tuple((site["file"], site["qualname"]) for site in entry["fault_sites"]),
        python=environment(package),
        pytest_args=(*args, *package["test_paths"]),
        test_count=package["test_count"],
    )


def trees(package: Json, case: Json) -> tuple[Tree, Tree]:
    """The broken tree and the good one: the release, with a case's rename finished."""
    good = release(package["name"], package["version"], package["sha256"])
    if case["kind"] == "real":
        old = release(package["name"], case["old_version"], case["old_sha256"])
        path = case["file"]
        text = splice(good[path], old[case.get("old_file") or path], case["qualnames"])
        return good | {path: text}, good
    edit = case["edit"]
    if edit["operation"].startswith("rename-"):
        return rename(good, package, edit, edit["left_behind"]), rename(good, package, edit, [])
    return good | {edit["file"]: edit_file(good[edit["file"]], edit)}, good
