"""Cases in which uncommitted work broke the tests. Several functions differ from HEAD, and one is at fault.

stray: it was right at HEAD, and now has a real bug's old code. Undoing part of the edit is the repair.
slip: it is upstream's fix with a piece left out. It fails at HEAD too, so undoing is no repair.
"""

import ast
import dataclasses
import json
import random
import tempfile
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from benchmarks.corpus.build import Case, build
from benchmarks.corpus.edits import functions, splice
from benchmarks.corpus.judge import bare, passing_tests, shape
from benchmarks.corpus.manifest import Json, cases, package_of
from benchmarks.corpus.releases import CACHE, release
from benchmarks.corpus.tree import PROTECTED, Tree, commit, differing, write

_OTHER_CHANGES = 5


class Kind(StrEnum):
    stray = "stray"
    slip = "slip"


@dataclasses.dataclass(frozen=True)
class EditedCase:
    head: Tree
    # Its broken tree is the working tree.
    case: Case

    def lay_out(self, repo: Path) -> None:
        commit(self.head, repo)
        write({path: self.case.broken[path] for path in differing(self.head, self.case.broken)}, repo)


def edited(entry: Json, kind: Kind) -> EditedCase | None:
    """None if the bug's fix has no piece to leave out."""
    case, path = build(entry), entry["file"]
    good, harmless = case.fixed[0], _harmless_changes(entry, case)
    if kind == Kind.stray:
        return EditedCase(_put_back(entry, good, harmless), case)
    cached = CACHE / "slips" / f"{entry['id']}.py"
    if not cached.exists():
        slips = _omissions(good[path], case.broken[path], entry["qualnames"][0])
        new = (each for each in slips if shape({path: each}, path) != shape(case.broken, path))
        write({cached.name: next((each for each in new if not _passes(case, good | {path: each})), b"")}, cached.parent)
    if not (slip := cached.read_bytes()):
        return None
    return EditedCase(_put_back(entry, case.broken, harmless), dataclasses.replace(case, broken=good | {path: slip}))


def _passes(case: Case, tree: Tree) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        write(tree, Path(folder))
        return bool(passing_tests(dataclasses.replace(case, pytest_args=("-x", *case.pytest_args)), Path(folder)))


def _put_back(entry: Json, tree: Tree, changes: list[Json]) -> Tree:
    for change in changes:
        old, path = release(package_of(entry)["name"], change["old_version"], change["old_sha256"]), change["file"]
        tree = tree | {path: splice(tree[path], old[path], [change["qualname"]])}
    return tree


def _harmless_changes(entry: Json, case: Case) -> list[Json]:
    """Functions that changed since an earlier release, and whose old form passes today's tests as well."""
    package, good = package_of(entry), case.fixed[0]
    cached = CACHE / "harmless" / f"{package['name']}-{package['version']}.json"
    if not cached.exists():
        found, kept = _changes_since(entry, good), list[Json]()
        for change in random.Random(0).sample(found, min(len(found), 3 * _OTHER_CHANGES)):
            if len(kept) < _OTHER_CHANGES and _passes(case, _put_back(entry, good, [*kept, change])):
                kept.append(change)
        write({cached.name: json.dumps(kept).encode()}, cached.parent)
    return list(json.loads(cached.read_bytes()))


def _changes_since(entry: Json, good: Tree) -> list[Json]:
    package, found = package_of(entry), {}
    siblings = [each for each in cases() if each["package"] == entry["package"] and each["kind"] == "real"]
    faulty = {qualname for each in siblings for qualname in each["qualnames"]}
    for version, sha256 in dict.fromkeys((each["old_version"], each["old_sha256"]) for each in siblings):
        old, origin = release(package["name"], version, sha256), {"old_version": version, "old_sha256": sha256}
        for path in sorted(good.keys() & old.keys()):
            if path.startswith(package["source_dir"]) and path.endswith(".py") and not PROTECTED.search(path):
                for qualname in sorted(_changed_functions(old[path], good[path]) - faulty):
                    found[path, qualname] = origin | {"file": path, "qualname": qualname}
    return list(found.values())


def _changed_functions(old: bytes, new: bytes) -> set[str]:
    try:
        before, after = (functions(bare(source)) for source in (old, new))
    except SyntaxError:
        return set()
    return {name for name in before.keys() & after.keys() if ast.dump(before[name]) != ast.dump(after[name])}


def _omissions(source: bytes, old_source: bytes, qualname: str) -> Iterator[bytes]:
    """The source with one piece of a new line left out: a clause, a `not`, an operand, an argument or a call."""
    lines, old_lines = source.splitlines(True), {line.strip() for line in old_source.splitlines()}
    for node in ast.walk(functions(ast.parse(source))[qualname]):
        if isinstance(node, ast.expr) and node.lineno == node.end_lineno:
            line = lines[node.lineno - 1]
            for rest in _shortened(node) if line.strip() not in old_lines else ():
                new = line[: node.col_offset] + ast.unparse(rest).encode() + line[node.end_col_offset :]
                yield b"".join([*lines[: node.lineno - 1], new, *lines[node.lineno :]])


def _shortened(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BoolOp(values=values):
            return [values[0], values[-1]]
        case ast.UnaryOp(op=ast.Not(), operand=rest) | ast.BinOp(left=rest):
            return [rest]
        case ast.Call(func=func, args=args, keywords=[*keywords, _]):
            return [ast.Call(func, args, keywords)]
        case ast.Call(func=ast.Attribute(value=rest), args=[]) | ast.Call(func=ast.Name(), args=[rest]):
            return [rest]
    return []
