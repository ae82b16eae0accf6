"""Which of the user's environment variables the tests are given."""

import os
import re
from collections.abc import Iterable

from regraft.sandbox.secrets import is_secret

_ALWAYS = (
    *("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_COLLATE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME"),
    *("TZ", "TERM", "USER", "LOGNAME", "LD_LIBRARY_PATH", "PYTHONUTF8", "PYTHONIOENCODING", "PYTHONWARNINGS"),
    *("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "DJANGO_SETTINGS_MODULE"),
)
# The sandbox has its own value for these, or is meant to be without one.
_REPLACED = re.compile(
    r"_|HOME|PATH|(OLD)?PWD|TMP(DIR)?|TEMP|XDG_\w+|PYTHON[A-Z]+|PYTEST_\w+|REGRAFT_\w+|COV(_CORE|ERAGE)_\w+|LD_\w+"
    r"|GIT_(DIR|WORK_TREE|INDEX_FILE)"
)


class Variables:
    """A harmless variable is let through once the repo names it or asks for it. A secret one only by the user."""

    def __init__(self, allowed: Iterable[str], code: str) -> None:
        others = {name for name in os.environ if not _REPLACED.fullmatch(name)} - {*_ALWAYS, *allowed}
        self.secret = {name for name in others if is_secret(name, os.environ[name])}
        self._harmless = others - self.secret
        lower = code.lower()
        self.named = {name for name in others if _is_named(name, code, lower)}
        self.asked: frozenset[str] = frozenset()

    def let_through(self, names: Iterable[str]) -> bool:
        """Whether any of them is harmless, and was held back until now."""
        new = self._harmless.intersection(names) - self.named - self.asked
        self.asked |= new
        return bool(new)

    def values(self) -> dict[str, str]:
        names = (*_ALWAYS, *(self._harmless & (self.named | self.asked)))
        return {name: os.environ[name] for name in names if name in os.environ}


def _is_named(name: str, code: str, lower: str) -> bool:
    """As a word, or as classes of settings have it: in lower case, after a prefix that stands elsewhere."""
    prefix, _, field = name.partition("_")
    spellings = [(name, code)]
    if field:
        has_prefix = f'"{prefix}_"' in code or f"'{prefix}_'" in code
        spellings.append((field.lower() if has_prefix else name.lower(), lower))
    # With the word first, the pattern is scanned for as a literal, which a large repo needs.
    return any(re.search(rf"{re.escape(word)}(?<!\w{re.escape(word)})(?!\w)", text) for word, text in spellings)
