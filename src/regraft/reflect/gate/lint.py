"""What ruff finds in a file after a patch that it did not find before."""

import subprocess
from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from ruff import find_ruff_bin  # type: ignore[import-untyped]

from regraft.asg.source import Source
from regraft.errors import RegraftError


class Place(Struct, frozen=True):
    row: int


class Lint(Struct, frozen=True):
    code: str | None
    message: str
    location: Place


def new_lints(before: Source, after: Source, rules: Sequence[str], settings: Sequence[str] = ()) -> list[Lint]:
    found = _lints(after, rules, settings)
    if not found:
        return []
    old = Counter((lint.code, lint.message) for lint in _lints(before, rules, settings))
    new = Counter((lint.code, lint.message) for lint in found) - old
    return [lint for lint in found if (lint.code, lint.message) in new]


def _lints(source: Source, rules: Sequence[str], settings: Sequence[str]) -> list[Lint]:
    # Neither the repo's configuration nor a noqa comment in the patch has a say.
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--ignore-noqa", "--exit-zero"]
    command += ["--output-format=json", "--target-version=py314", f"--select={','.join(rules)}"]
    command += [*(f"--config={setting}" for setting in settings), "-"]
    done = subprocess.run(command, input=source.code, capture_output=True, env={})
    if done.returncode:
        raise RegraftError(f"ruff could not audit {source.path}: {done.stderr.decode(errors='replace').strip()}")
    return [lint for lint in msgspec.json.decode(done.stdout, type=list[Lint]) if (lint.code or "").isupper()]
