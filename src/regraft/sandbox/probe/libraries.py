"""What the installed libraries and the standard one have."""

from __future__ import annotations

import inspect
import re
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from .channel import Json

_DOC_LENGTH, _MOST_HOMES = 4000, 12
# Importing these does something, or takes long, and no library is at home in them.
_NEVER_IMPORTED = re.compile(
    r"(^|\.)(_\w*|tests?|testing|conftest|setup|antigravity|this|idlelib|turtle\w*|tkinter|lib2to3|site-packages)(\.|$)"
)


def describe(path: str) -> Json:
    """Of as much of a dotted path as is there."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        found, value, error = _follow(path)
    own = [str(each.message) for each in warned if path.rpartition(".")[2] in str(each.message)]
    distribution, version = _distribution(path.partition(".")[0]) if found else ("", "")
    known = {"path": found, "advice": error or "".join(own[:1]), "distribution": distribution, "version": version}
    return {**known, **(_outline(value) if found else {})}


def homes(path: str) -> list[Json]:
    """Where the last name of a path is now: in its own package, in one that this requires, or in Python's."""
    top, name = path.partition(".")[0], path.rpartition(".")[2]
    letters = "_?".join(map(re.escape, name.replace("_", "")))
    spelling = re.compile(letters, re.IGNORECASE)
    places = [(name, "vendored")] if top != name and _module(name) else []
    for relation, module in _modules_with(top, re.compile(rb"\b%s\b" % letters.encode(), re.IGNORECASE)):
        if spelling.fullmatch(module.rpartition(".")[2]):
            places.append((module, relation))
        found = _module(module)
        names = [each for each in dir(found) if spelling.fullmatch(each) and _offers(found, each)] if found else []
        places += [(f"{module}.{each}", relation) for each in names]
    distinct: dict[int, Json] = {}
    for place, relation in sorted(places, key=lambda pair: (pair[0].count("."), len(pair[0]))):
        reached, value, _ = _follow(place)
        if reached == place != path:
            distinct.setdefault(id(value), {**describe(place), "relation": relation, "members": []})
    return list(distinct.values())[:_MOST_HOMES]


def class_named(subject: str) -> Json | None:
    """The subject is a class's name, and then the modules that may bring it."""
    name, *modules = subject.split()
    loaded = [module.partition(".")[0] for module in modules if _module(module)]
    pending: list[type] = [object]
    seen: set[int] = set()
    while pending:
        class_ = pending.pop()
        home = str(class_.__dict__.get("__module__") or getattr(class_, "__module__", ""))
        if class_.__name__ == name.rpartition(".")[2] and home.partition(".")[0].lstrip("_") in loaded:
            distribution, version = _distribution(home.partition(".")[0])
            return {
                "path": f"{home}.{class_.__name__}",
                "distribution": distribution,
                "version": version,
                **_outline(class_),
            }
        every: list[type] = type.__subclasses__(class_)
        heirs = [each for each in every if id(each) not in seen]
        seen.update(map(id, heirs))
        pending += heirs
    return None


def _follow(path: str) -> tuple[str, Any, str]:
    """Only an AttributeError or ImportError says that a name is not there. Past any other, it is taken to be."""
    found: Any = None
    names = path.split(".")
    for depth, name in enumerate(names):
        if depth and not isinstance(found, (ModuleType, type)):
            return path, None, ""
        try:
            found = _step(found, ".".join(names[: depth + 1])) if depth else import_module(name)
        except (AttributeError, ImportError) as error:
            is_another = isinstance(error, ModuleNotFoundError) and not f"{path}.".startswith(f"{error.name}.")
            return (path, None, "") if is_another else (".".join(names[:depth]), found, str(error))
        except BaseException:
            return path, None, ""
    return path, found, ""


def _step(owner: Any, path: str) -> Any:
    try:
        return getattr(owner, path.rpartition(".")[2])
    except (AttributeError, ImportError) as absence:
        if not hasattr(owner, "__path__"):
            raise
        try:
            return import_module(path)
        except ModuleNotFoundError as error:
            raise (absence if error.name == path else error) from None


def _outline(value: Any) -> Json:
    outline: Json = {"is_module": isinstance(value, ModuleType)}
    with suppress(Exception):
        if isinstance(value, (ModuleType, type)):
            outline["members"] = [name for name in dir(value) if not name.startswith("_") and _has_own(value, name)]
        if callable(value) or isinstance(value, ModuleType):
            outline["doc"] = (inspect.getdoc(value) or "")[:_DOC_LENGTH]
        parameters = inspect.signature(value).parameters.values()
        outline["parameters"] = [
            (each.name, int(each.kind), None if each.default is each.empty else repr(each.default)[:40])
            for each in parameters
        ]
    return outline


def _has_own(owner: Any, name: str) -> bool:
    """False for what a module only imported from another library."""
    if not isinstance(owner, ModuleType) or name in vars(owner).get("__all__", ()):
        return True
    value = vars(owner).get(name)
    home = getattr(value, "__module__", None) if callable(value) else None
    home = value.__name__ if isinstance(value, ModuleType) else home
    return not home or home.lstrip("_").partition(".")[0] == owner.__name__.partition(".")[0]


def _module(name: str) -> ModuleType | None:
    with warnings.catch_warnings(), suppress(BaseException):
        warnings.simplefilter("ignore")
        return import_module(name)
    return None


def _offers(module: Any, name: str) -> bool:
    """As its own, and not as something that it only imported for itself."""
    with warnings.catch_warnings(), suppress(Exception):
        warnings.simplefilter("error")
        value, listed = getattr(module, name), getattr(module, "__all__", None)
        if listed is not None or isinstance(value, ModuleType):
            return name in (listed or ())
        home = str(getattr(value, "__module__", None) or module.__name__) if callable(value) else module.__name__
        return f"{home.lstrip('_')}.".startswith(f"{module.__name__}.")
    return False


def _modules_with(top: str, word: re.Pattern[bytes]) -> Iterator[tuple[str, str]]:
    """Those whose source has the word, since importing every module would take a minute."""
    standard = Path(sysconfig.get_paths()["stdlib"])
    for relation, package in [("own", top), *(("required", each) for each in _required(top))]:
        module = _module(package)
        # It may take the name from a private module of its own, with a star.
        yield relation, package
        for place in getattr(module, "__path__", None) or filter(None, [getattr(module, "__file__", None)]):
            yield from ((relation, name) for name in _named(Path(place), Path(place).parent, word))
    yield from (("standard", name) for name in _named(standard, standard, word))
    yield from (("standard", name) for name in (*sys.builtin_module_names, "math", "collections.abc") if name[0] != "_")


def _named(place: Path, root: Path, word: re.Pattern[bytes]) -> Iterator[str]:
    name = ".".join(place.relative_to(root).with_suffix("").parts) if place != root else ""
    name = name.removesuffix(".__init__")
    if _NEVER_IMPORTED.search(name):
        return
    if place.is_dir():
        for child in sorted(place.iterdir()):
            yield from _named(child, root, word)
    elif place.suffix == ".py" and (word.search(name.encode()) or word.search(place.read_bytes())):
        yield name


@cache
def _distributions() -> dict[str, Any]:
    """By each top-level name that they install."""
    found = {}
    for distribution in metadata.distributions():
        for file in distribution.files or ():
            if file.suffix == ".py":
                found[file.parts[0].removesuffix(".py")] = distribution
    return found


def _distribution(top: str) -> tuple[str, str]:
    if found := _distributions().get(top):
        return found.metadata["Name"], found.version
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    is_standard = not file or (file.startswith(sysconfig.get_paths()["stdlib"]) and "site-packages" not in file)
    return ("Python", "{}.{}".format(*sys.version_info)) if is_standard else (top, "")


def _required(top: str) -> list[str]:
    own = _distributions().get(top)
    wanted = {_plain(line) for line in (own.requires or () if own else ()) if "extra ==" not in line}
    return [name for name, each in _distributions().items() if _plain(each.metadata["Name"]) in wanted]


def _plain(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")
