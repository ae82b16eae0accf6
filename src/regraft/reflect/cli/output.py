"""Standard output: one JSON object, or lines for a person."""

import sys
from collections.abc import Iterable
from typing import NoReturn

import msgspec
from rich.text import Text

from regraft.reflect.report.text import console, shown


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")
    sys.stdout.flush()


def print_lines(*parts: Iterable[Text]) -> None:
    out = console()
    for part in parts:
        for line in part:
            out.print(line)


def fail(reason: str, *, as_json: bool, code: int = 2) -> NoReturn:
    if as_json:
        print_json({"status": "error", "reason": shown(reason).plain})
    console(stderr=True).print(shown("error: ", "bold red") + shown(reason))
    sys.exit(code)
