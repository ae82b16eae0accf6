"""What ruff finds in a file. Neither the repo's configuration nor a noqa comment has a say."""

import subprocess
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from ruff import find_ruff_bin  # type: ignore[import-untyped]

from regraft.asg.source import Source
from regraft.errors import RegraftError


class Location(Struct, frozen=True):
    # Both from 1. Columns count characters.
    row: int
    column: int


class FixEdit(Struct, frozen=True):
    content: str
    location: Location
    end_location: Location


class Fix(Struct, frozen=True):
    edits: tuple[FixEdit, ...]


class Lint(Struct, frozen=True):
    code: str | None
    message: str
    location: Location
    end_location: Location
    fix: Fix | None = None


def lints(source: Source, rules: Sequence[str], settings: Sequence[str] = (), target: str = "py314") -> list[Lint]:
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--ignore-noqa", "--exit-zero"]
    command += ["--output-format=json", f"--target-version={target}", f"--select={','.join(rules)}"]
    command += [*(f"--config={setting}" for setting in settings), "-"]
    done = subprocess.run(command, input=source.code, capture_output=True, env={})
    if done.returncode:
        raise RegraftError(f"ruff could not read {source.path}: {done.stderr.decode(errors='replace').strip()}")
    return [lint for lint in msgspec.json.decode(done.stdout, type=list[Lint]) if (lint.code or "").isupper()]
