"""Text for a terminal. Whatever a repo, a test or a model wrote is shown, and never obeyed."""

import os
import re
from typing import Literal

from rich.console import Console
from rich.text import Text

# Control characters, and those that reorder text or cannot be encoded.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DIFF_ROLES = (("+++", "file"), ("---", "file"), ("+", "added"), ("-", "removed"), ("@@", "hunk"))
POSSIBLE = 0.1
_ROLE_STYLES = {"": "", "file": "bold", "added": "green", "removed": "red", "hunk": "cyan"}


def console(*, stderr: bool = False) -> Console:
    # Under NO_COLOR, rich by itself would still write bold and dim.
    colours: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
    return Console(stderr=stderr, color_system=colours, markup=False, emoji=False, highlight=False, soft_wrap=True)


def shown(text: str, style: str = "") -> Text:
    return Text(_UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text), style)


def diff_text(diff: str) -> Text:
    lines = diff.removesuffix("\n").split("\n")
    return Text("\n").join(shown(line, _ROLE_STYLES[diff_role(line)]) for line in lines)


def diff_role(line: str) -> str:
    return next((role for start, role in _DIFF_ROLES if line.startswith(start)), "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def likelihood(rank: int, share: float) -> str:
    """For a suspect, from 1. Its share is of the suspicion, and no chance of being at fault."""
    if rank == 1:
        return "most likely"
    return "possible" if share >= POSSIBLE else "less likely"
