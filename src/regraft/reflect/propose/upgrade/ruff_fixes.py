"""Ruff's own upgrade fixes, at the places that are broken and nowhere else."""

from collections.abc import Iterable

from regraft.asg.linting import Fix, Location, lints
from regraft.asg.source import Source
from regraft.asg.surgery.specs import EditSpan
from regraft.reflect.causes.upgrades.upgrade import Place
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural.offer import offer

_RULES = ("UP", "NPY")
# The oldest that tests may run on, so that a fix asks for no newer Python than it must.
_TARGET = "py39"
_SUPPORT = 0.9


def ruff_fixes(situation: Situation, places: Iterable[Place]) -> list[Candidate]:
    """One candidate for each rule that has a fix at the places, with that rule's fixes at all of them."""
    wanted = {place for place in places if situation.may_edit(place[0])}
    by_rule: dict[str, list[EditSpan]] = {}
    for file in sorted({file for file, _ in wanted}):
        source = situation.graph.sources[file]
        for lint in lints(source, _RULES, target=_TARGET):
            rows = range(lint.location.row, lint.end_location.row + 1)
            if lint.fix and any((file, row) in wanted for row in rows):
                by_rule.setdefault(lint.code or "", []).extend(_edits(source, lint.fix))
    offers = (offer(situation, edits, f"apply ruff's fix {rule}", _SUPPORT) for rule, edits in by_rule.items())
    return [candidate for found in offers for candidate in found]


def _edits(source: Source, fix: Fix) -> list[EditSpan]:
    def offset(place: Location) -> int:
        return source.line_start(place.row) + len(source.lines(place.row, place.row)[: place.column - 1].encode())

    return [EditSpan(source.path, offset(each.location), offset(each.end_location), each.content) for each in fix.edits]
