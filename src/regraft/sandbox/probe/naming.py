"""Keeps a test's id from one run to the next, even if its parameters hold the time or a random value."""

from __future__ import annotations

from typing import TypeVar

Item = TypeVar("Item")


def as_known(items: dict[str, Item], known: dict[str, list[str]]) -> dict[str, Item]:
    """`known` has the earlier ids of each parametrized test. New ids take the place of lost ones, in order."""
    found: dict[str, list[str]] = {}
    for id in items if known else ():
        if (test := id.partition("[")[0]) in known:
            found.setdefault(test, []).append(id)
    names: dict[str, str] = {}
    for test, ids in found.items():
        earlier = set(known[test])
        new, lost = [id for id in ids if id not in earlier], [id for id in known[test] if id not in items]
        if len(new) == len(lost):
            names.update(zip(new, lost))
    return {names.get(id, id): item for id, item in items.items()} if names else items
