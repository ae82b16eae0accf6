"""What may have taken an old name's place, by what the installed library says and has."""

import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from inspect import _ParameterKind

from tree_sitter import Node as Syntax

from regraft.asg.syntax import Parameter
from regraft.reflect.causes import errors
from regraft.reflect.causes.likeness import likeness, style_likeness, words
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.propose.structural import usage
from regraft.sandbox.inquiring import LibraryObject, RepoPython

# Supports. The weighing believes a lone passing name from about a half.
_ADVISED, _RESPELLED, _ALIKE, _GUESS = 0.97, 0.95, 0.62, 0.3
_BY_RELATION = {"own": 0.93, "vendored": 0.9, "required": 0.88, "standard": 0.62}
_MOST_ALIKE = 8


@dataclass(frozen=True)
class Successor:
    path: str
    support: float

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


def successors(python: RepoPython, upgrade: Upgrade, calls: Sequence[Syntax]) -> list[Successor]:
    """The best first. `calls` are those of the old name."""
    if upgrade.kind == "keyword":
        found = list(_parameters(python, upgrade))
    else:
        named = [*_advised(python, upgrade), *_beside(python, upgrade), *_elsewhere(python, upgrade)]
        described = python.describe([each.path for each in named]) if calls else []
        fits = [_fit(upgrade, each, calls) for each in described] or [1] * len(named)
        found = [Successor(each.path, each.support * fit) for each, fit in zip(named, fits, strict=True)]
    best: dict[str, Successor] = {}
    for each in sorted(found, key=lambda each: -each.support):
        best.setdefault(each.path, each)
    return list(best.values())


def moved_unchanged(python: RepoPython, path: str, home: str) -> bool:
    new = f"{home}.{path.rpartition('.')[2]}"
    return python.describe([new])[0].path == new


def _advised(python: RepoPython, upgrade: Upgrade) -> Iterator[Successor]:
    owner, top = upgrade.path.rpartition(".")[0], upgrade.path.partition(".")[0]
    names = [name for name in errors.advised_names(upgrade.advice) if name != upgrade.path]
    for rank, name in enumerate(names):
        support = _ADVISED * 0.55**rank
        if upgrade.kind == "member" and not owner:
            yield Successor(name.rpartition(".")[2], support)
            continue
        # The message may call the library by its usual short name.
        tries = [f"{owner}.{name}", name, f"{top}.{name.partition('.')[2]}", f"{top}.{name}"]
        tries = [f"builtins.{name}"] if hasattr(builtins, name) and name == upgrade.name else tries
        there = [path for path, each in zip(tries, python.describe(tries), strict=True) if each.path == path]
        yield from (Successor(path, support) for path in [path for path in there if path != upgrade.path][:1])


def _beside(python: RepoPython, upgrade: Upgrade) -> Iterator[Successor]:
    """In the same module or class."""
    owner, old = upgrade.path.rpartition(".")[0], upgrade.name
    members = [name for each in python.describe([owner] if owner else []) for name in each.members if name != old]
    sharing = [name for name in members if words(name) & words(old)]
    for name in sorted(members, key=lambda name: -likeness(old, name))[:_MOST_ALIKE]:
        support = _GUESS * likeness(old, name)
        if upgrade.kind == "call":
            support = _as_a_variant(old, name)
        elif _bare(name) == _bare(old):
            support = _RESPELLED
        elif style_likeness(old, name) == 1 and (sharing == [name] or _is_spelled_within(old, name)):
            support = _ALIKE * (0.5 if upgrade.is_deprecated or upgrade.kind == "member" else 1)
        elif likeness(old, name) >= 0.8 and abs(len(old) - len(name)) < 2:
            support = _ALIKE
        yield Successor(f"{owner}.{name}", support)


def _as_a_variant(old: str, name: str) -> float:
    """A function that has come to need a choice often has siblings that make it. Only a safe one is presumed."""
    extra = words(name) - words(old)
    if len(extra) != 1 or not words(old) <= words(name) or "unsafe" in extra:
        return 0.05
    return _ALIKE if "safe" in extra else _GUESS


def _elsewhere(python: RepoPython, upgrade: Upgrade) -> Iterator[Successor]:
    for home in python.homes(upgrade.path) if upgrade.kind == "path" else ():
        name = home.path.rpartition(".")[2]
        is_near = home.path.partition(".")[0] == upgrade.path.partition(".")[0]
        support = _BY_RELATION["own" if is_near else home.relation]
        # Two modules of one library seldom give a name two meanings, but a short name turns up anywhere.
        is_distinctive = is_near or home.relation != "standard" or len(name) > 6
        support *= (1 if name == upgrade.name else 0.9 * style_likeness(name, upgrade.name)) * (
            1 if is_distinctive else 0.7
        )
        yield Successor(home.path, support)


def _parameters(python: RepoPython, upgrade: Upgrade) -> Iterator[Successor]:
    (function,) = python.describe([upgrade.path])
    old, advised = upgrade.name, [name for name in errors.advised_names(upgrade.advice) if name != upgrade.name]
    names = usage.keywords_of(_accepted(function)) if function.parameters else advised
    told = [line for line in re.split(r"\n\n|(?<=\.)\s", function.doc) if re.search(rf"\b{old}\b.*", line)]
    renamed = {word for line in told if re.search(r"(?i)renam|replac", line) for word in re.findall(r"\w+", line)}
    for name in (name for name in names if name != old):
        if name in advised[:1] or _bare(name) == _bare(old):
            yield Successor(name, _ADVISED)
        elif name in renamed:
            yield Successor(name, _ALIKE)
        elif likeness(old, name) >= 0.4:
            yield Successor(name, _ALIKE if likeness(old, name) >= 0.8 else _GUESS)


def _fit(upgrade: Upgrade, new: LibraryObject, calls: Sequence[Syntax]) -> float:
    accepted = [each for each in _accepted(new) if upgrade.kind != "member" or each.name != "self"]
    if new.is_module or (new.parameters is not None and not all(usage.arguments_of(c).fit(accepted) for c in calls)):
        return 0.1
    # Another function may give back a tuple of another length, where no test looks.
    targets = (call.parent.children[0] for call in calls if call.parent and call.parent.type == "assignment")
    is_unpacked = any(target.type.endswith(("pattern_list", "tuple_pattern")) for target in targets)
    return 0.7 if is_unpacked and _bare(new.path.rpartition(".")[2]) != _bare(upgrade.name) else 1


def _accepted(function: LibraryObject) -> list[Parameter]:
    return [Parameter(name, _ParameterKind(kind), default) for name, kind, default in function.parameters or ()]


def _bare(name: str) -> str:
    return name.replace("_", "").lower()


def _is_spelled_within(old: str, new: str) -> bool:
    """With one run of letters put in."""
    old, new = _bare(old), _bare(new)
    splits = range(1, len(old))
    return (
        len(old) > 5
        and len(new) > len(old)
        and any(new.startswith(old[:at]) and new.endswith(old[at:]) for at in splits)
    )
