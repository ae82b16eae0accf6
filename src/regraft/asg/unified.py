"""Reading someone's unified diff, and applying it in memory."""

import os
import re
from json import detect_encoding
from pathlib import Path

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from regraft.errors import RegraftError


def files_after(repo: Path, diff: bytes, prefix: str = "") -> dict[str, bytes | None]:
    """The files that it changes, with LF endings, or None if they go. `prefix` is the repo's place in a checkout."""
    try:
        files = PatchSet(_text(diff, detect_encoding(diff)))
    except UnidiffParseError as error:
        raise RegraftError(f"The patch is not a whole unified diff ({str(error).strip()[:100]}).") from None
    changed: dict[str, bytes | None] = {}
    for file in files:
        old, new = (_path(repo, name, prefix) for name in (file.source_file, file.target_file))
        # Plain `diff -u old new` names two files, and means one.
        old = old if file.is_rename or not new or (old and not (repo / new).exists()) else old and new
        new = new if file.is_rename or not old else new and old
        data = _applied(file, old or new, _read(repo, old, new, changed))
        changed |= ({old: None} if old else {}) | ({new: data} if new else {})
    if not changed:
        raise RegraftError("The patch changes no file. It must be a unified diff, as `git diff` writes.")
    return changed


def _text(data: bytes, encoding: str = "utf-8-sig") -> str:
    return data.decode(encoding, "surrogateescape").replace("\r\n", "\n")


def _path(repo: Path, name: str, prefix: str) -> str:
    """Empty for no file."""
    if name.startswith('"'):
        name = os.fsdecode(name.strip('"').encode().decode("unicode_escape").encode("latin-1"))
    if name == "/dev/null":
        return ""
    path = os.path.normpath(re.sub(r"^[ab]/", "", name))
    path = path if (repo / path).exists() else path.removeprefix(prefix)
    if repo not in (repo / path).resolve().parents:
        raise RegraftError(f"The patch names {name}, which is outside the repo.")
    return (repo / path).resolve().relative_to(repo).as_posix()


def _read(repo: Path, old: str, new: str, changed: dict[str, bytes | None]) -> bytes:
    if old != new and new and (repo / new).exists():
        raise RegraftError(f"The patch creates {new}, which is there already.")
    if old and not (old in changed or (repo / old).is_file()):
        raise RegraftError(f"The patch changes {old}, which the repo does not have.")
    return (changed[old] or b"") if old in changed else (repo / old).read_bytes() if old else b""


def _applied(file: PatchedFile, path: str, data: bytes) -> bytes:
    if file.is_binary_file:
        raise RegraftError(f"The patch changes the binary file {path}, which regraft cannot apply.")
    lines, shift = _text(data).split("\n"), 0
    for hunk in file:
        old, new = _side(hunk, "+"), _side(hunk, "-")
        stated = hunk.source_start - bool(old) + shift
        places = [at for at in range(len(lines) - len(old) + 1) if lines[at : at + len(old)] == old]
        if not places:
            raise RegraftError(f"The patch does not fit {path} near line {hunk.source_start}. Is it applied already?")
        at = min(places, key=lambda place: abs(place - stated))
        lines[at : at + len(old)] = new
        shift += at - stated + len(new) - len(old)
    return "\n".join(lines).encode(errors="surrogateescape")


def _side(hunk: Hunk, without: str) -> list[str]:
    lines = (line for line in hunk if line.line_type in (" ", "+", "-") and line.line_type != without)
    return [line.value.removesuffix("\n").removeprefix("\ufeff") for line in lines]
