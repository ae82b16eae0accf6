"""What a model is told of a library that has changed. It comes from the installed one."""

from inspect import Parameter

from regraft.reflect.causes.likeness import likeness
from regraft.reflect.causes.upgrades.upgrade import Upgrade, met_by
from regraft.reflect.propose.candidate import Situation
from regraft.sandbox.inquiring import LibraryObject

_STARS = {int(Parameter.VAR_POSITIONAL): "*", int(Parameter.VAR_KEYWORD): "**"}


def of_failure(situation: Situation, scale: float) -> str:
    met = met_by(situation.upgrades, [situation.failing[0].id])
    return "".join(
        f"{of_upgrade(situation, each, scale)}\n{each.sentence.removeprefix(each.problem + ' ')}" for each in met
    )


def of_upgrade(situation: Situation, upgrade: Upgrade, scale: float) -> str:
    python, rows = situation.python, [upgrade.problem, upgrade.advice[: int(400 * scale)]]
    if upgrade.kind in ("call", "keyword"):
        return "\n".join(rows + [_shown(each, scale) for each in python.describe([upgrade.path])])
    owner = upgrade.path.rpartition(".")[0]
    members = [name for each in python.describe([owner] if owner else []) for name in each.members]
    members.sort(key=lambda name: (name.isupper() != upgrade.name.isupper(), -likeness(upgrade.name, name)))
    rows += [f"`{owner}` has: {', '.join(members[: int(25 * scale)])}."] if members else []
    nearest = python.describe([f"{owner}.{name}" for name in members[:2]])
    homes = python.homes(upgrade.path)[:2] if upgrade.kind == "path" else []
    return "\n".join(rows + [_shown(each, scale / 3) for each in (*homes, *nearest) if each.parameters is not None])


def _shown(found: LibraryObject, scale: float) -> str:
    listed = (
        _STARS.get(kind, "") + name + f"={default}" * bool(default) for name, kind, default in found.parameters or ()
    )
    return f"{found.path}({', '.join(listed)[: int(900 * scale)]}): {' '.join(found.doc.split())[: int(400 * scale)]}"
