"""Suspects as SARIF 2.1, which editors and GitHub show beside the code."""

from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import msgspec

from regraft.reflect.causes.history.repository import top_of
from regraft.reflect.engine.location import Location
from regraft.reflect.locate.suspect import FailureGroup
from regraft.reflect.report.text import counted, likelihood

_RULE = {
    "id": "suspect",
    "name": "SuspectOfAFailingTest",
    "shortDescription": {"text": "This code may be why a test fails"},
}


def sarif(found: Location, repo: Path, most: int) -> bytes:
    """Paths are from the top of the checkout."""
    folder = repo.relative_to(top_of(repo) or repo)
    results = [
        _result(found, group, rank, folder) for group in found.groups for rank in range(min(most, len(group.suspects)))
    ]
    driver = {"name": "regraft", "version": version("regraft"), "rules": [_RULE]}
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}
    return msgspec.json.format(msgspec.json.encode(log)) + b"\n"


def _result(found: Location, group: FailureGroup, rank: int, folder: Path) -> dict[str, object]:
    suspect, test = group.suspects[rank], group.tests[0]
    others = f" and {counted(len(group.tests) - 1, 'more test')}" * (len(group.tests) > 1)
    text = f"{suspect.qualname} is suspect {rank + 1} ({likelihood(rank + 1, suspect.score)}) for {test}{others}."
    text += f" {suspect.why} The failure: {found.failures[test]}"
    place = {
        "artifactLocation": {"uri": quote((folder / suspect.file).as_posix())},
        "region": {"startLine": suspect.lines[0] if suspect.lines else 1},
    }
    return {
        "ruleId": _RULE["id"],
        "level": "note" if rank else "warning",
        # In SARIF's messages, brackets make a link.
        "message": {"text": text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")},
        "locations": [{"physicalLocation": place}],
    }
