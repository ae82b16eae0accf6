"""Which values are secret, and where a repo keeps them."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from json import detect_encoding
from pathlib import Path

from dotenv import dotenv_values

_SECRET_WORDS = (
    r"secret|passw(?:or)?d|passphrase|credential|apikey|private|token|authorization|cookie|webhook"
    r"|(?<![a-z])(?:keys?|pass|pw|auth|pin|sk|pat|dsn|salt|jwt|session)(?![a-z])|(?<=_)pwd"
)
_SECRET_NAME = re.compile(_SECRET_WORDS, re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:?([^/\s@]+)@")
_RANDOM_RUN = re.compile(r"(?=[A-Za-z_+=-]*\d)(?=[\d_+=-]*[A-Za-z])[\w+=-]{20,}")
# As a file of settings or a repr has them: `api_key = "..."`, `'token': '...'`.
_ASSIGNMENT = re.compile(r"""(?<![\w-])([\w-]{2,60})["']?[ \t]*[:=][ \t]*b?["']?([^\s"',;(){}<>\[\]]{6,})""")
_ENV_FILE = re.compile(r"(\.env(\..+|rc)?|.*\.env|\.flaskenv)(?<!example)(?<!sample)(?<!template)")
_SETTINGS_SUFFIXES = (".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf")
_LARGEST_FILE = 1 << 16
_MOST_SETTINGS_FILES = 50


def is_secret(name: str, value: str) -> bool:
    """By its name, or by a value that holds a password or looks random. A path is none for its looks."""
    looks_random = not value.startswith(("/", "~")) and _RANDOM_RUN.search(value)
    return bool(_SECRET_NAME.search(name) or _URL_PASSWORD.search(value) or looks_random)


def forms_of(secret: str) -> list[str]:
    return [secret, *_URL_PASSWORD.findall(secret)]


def named_secrets(text: str) -> Iterator[str]:
    """The values that stand under secret-like names. A parser's `token` and a dict's `key` hold plain words."""
    if not _SECRET_NAME.search(text):
        return
    for name, value in _ASSIGNMENT.findall(text):
        is_vague = name.lower() in ("key", "keys", "token", "tokens", "session", "private")
        is_wordlike = len(value) < 12 or not re.search(r"\d", value)
        if _SECRET_NAME.search(name) and not (is_vague and is_wordlike):
            yield value


def env_file_values(files: Iterable[Path]) -> list[tuple[str, str]]:
    texts = (_text(path) for path in files if _ENV_FILE.fullmatch(path.name))
    found = (dotenv_values(stream=io.StringIO(text), interpolate=False) for text in texts)
    return [(name, value) for values in found for name, value in values.items() if value]


def settings_file_secrets(files: Iterable[Path]) -> list[str]:
    """Those nearest to the repo's top are its settings. The rest are data."""
    settings = sorted((path for path in files if path.suffix in _SETTINGS_SUFFIXES), key=lambda path: len(path.parts))
    return [secret for path in settings[:_MOST_SETTINGS_FILES] for secret in named_secrets(_text(path))]


def _text(path: Path) -> str:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return ""
    with path.open("rb") as file:
        data = file.read(_LARGEST_FILE)
    return data.decode(detect_encoding(data), "replace")
