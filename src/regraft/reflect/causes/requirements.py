"""What a project says that it needs."""

import re
from json import detect_encoding
from pathlib import Path

_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "*requirements*.txt", "requirements/*.txt")


def requirement_texts(repo: Path) -> list[str]:
    contents = (file.read_bytes() for pattern in _FILES for file in repo.glob(pattern) if file.is_file())
    # pip goes by the byte-order mark too: `pip freeze >` writes UTF-16 in PowerShell.
    return [data.decode(detect_encoding(data), "replace") for data in contents]


def is_required(repo: Path, top: str) -> bool:
    name = "[-_.]".join(map(re.escape, top.split("_")))
    requirement = re.compile(rf"""(?im)(?:^\s*|["'])(?:py(?:thon-)?)?{name}(?:\s+[#@]|\s*(?:$|["'\[;<>=~!]))""")
    return any(map(requirement.search, requirement_texts(repo)))
