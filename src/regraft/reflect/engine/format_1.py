"""The states and changes of format 1, as today's. They were plain JSON, and a candidate was a list of byte edits."""

from typing import Any

Json = dict[str, Any]
_PROMISES = {"structural": 10_000, "missing": 1500, "search": 20, "partial": 4, "rewrite": 0.9}


def migrated(old: Json) -> Json:
    """Of a state or a change."""
    new = dict(old)
    new["versions"] = [_version(each) for each in old.get("stages", ())]
    new["plan"] = [_renamed(each) | {"promise": _PROMISES.get(each["proposer"], 1)} for each in old.get("plan", ())]
    if work := old.get("work"):
        candidates = work["candidates"] and [_candidate(each) for each in work["candidates"]]
        new["work"] = work | {"candidates": candidates, "finalists": [_finalist(each) for each in work["finalists"]]}
    if contenders := old.get("contenders"):
        new["contenders"] = [_renamed(each) | {"finalist": _finalist(each["finalist"])} for each in contenders]
    if ending := old.get("ending"):
        offers = {name: ending[name] and _renamed(ending[name]) for name in ("offer", "doubted")}
        new["ending"] = ending | offers | {"choices": [_renamed(each) for each in ending.get("choices", ())]}
    return new


def _renamed(old: Json) -> Json:
    return old | {"version": old["stage"]}


def _version(old: Json) -> Json:
    repairs = []
    for each in old["operations"]:
        effect = {"kind": "edit", "node": each["node"], "file": each["candidate"]["patch"][0]["file"]}
        known = {"proposer": each["proposer"], "is_draft": each["proposer"] == "missing", "weight": each.get("weight")}
        repairs.append(_repair(each["candidate"]) | known | {"effects": [effect]})
    return old | {"repairs": repairs}


def _finalist(old: Json) -> Json:
    return old | {"repair": _repair(old["candidate"])}


def _repair(candidate: Json) -> Json:
    return candidate | {"patch": [edit | {"type": "Edit"} for edit in candidate["patch"]], "effects": []}


def _candidate(old: Json) -> Json:
    return old | {"operations": [edit | {"type": "EditSpan"} for edit in old["patch"]]}
