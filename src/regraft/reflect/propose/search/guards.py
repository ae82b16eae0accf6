"""A guard against the None, empty or negative value that the failing test passed, or a wider `except` or type check."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from regraft.asg.syntax import bound_by, docstring, parts, text, walk
from regraft.reflect.causes import errors
from regraft.reflect.propose.search.site import Mutation, Site, operand, swap

_EMPTY = ("[]", "()", "{}", "''", "b''", "set()")
_NEUTRAL = ("None", "0", "0.0", "False", "True", "''", "[]", "{}", "()")
_FROM_ODD_VALUES = ("TypeError", "AttributeError", "ValueError", "IndexError", "ZeroDivisionError", "StopIteration")


def mutations(site: Site) -> Iterator[Mutation]:
    if site.root.type == "function_definition":
        for name, condition, complaint in _conditions(site):
            yield from _early_exits(site, name, condition, complaint)
            if condition.endswith("is None"):
                yield from _inline(site, name)
    yield from _narrower_branches(site)
    yield from _wider_excepts(site)
    yield from _wider_type_checks(site)


def _conditions(site: Site) -> Iterator[tuple[str, str, str]]:
    """For each unusual value that was seen: its name, a test for it, and what an error would say of it."""
    for name, values in sorted(site.values.items()):
        if "None" in values:
            yield name, f"{name} is None", "must not be None"
        if values.intersection(_EMPTY):
            yield name, f"not {name}", "must not be empty"
        if values & {"0", "0.0"} and (site.wanted_error or site.failure.error in ("ZeroDivisionError", "ValueError")):
            yield name, f"{name} == 0", "must not be zero"
        if site.wanted_error and any(re.fullmatch(r"-[\d.]+", value) for value in values):
            yield name, f"{name} < 0", "must not be negative"
    if attribute := errors.attribute_of_none(site.failure):
        for node in site.find("attribute"):
            if text(node.children[-1]) == attribute and node.children[0].type == "attribute":
                yield text(node.children[0]), f"{text(node.children[0])} is None", "must not be None"


def _early_exits(site: Site, name: str, condition: str, complaint: str) -> Iterator[Mutation]:
    crashed = site.failure.error in _FROM_ODD_VALUES and site.raised_here
    wanted = {repr(side) for side in site.compared}
    for statement in _places(site, name):
        actions: list[tuple[str, float]] = []
        if site.wanted_error:
            actions.append((f'raise {site.wanted_error}("{name} {complaint}")', 0.85))
        elif crashed:
            asserted = "".join(frame.code for frame in site.failure.frames[:1]).replace('"', "'").rstrip()
            values = sorted((*_NEUTRAL, name), key=lambda value: not asserted.endswith(f" {value}"))
            actions += [(f"return {value}", 0.95 - 0.005 * rank) for rank, value in enumerate(values)]
            actions += [("continue", 0.96)] * _in_loop(statement)
        else:
            actions += [
                (f"return {value}", 0.3 * site.situation.suspect.score)
                for value in _NEUTRAL
                if value in wanted and name in site.parameters
            ]
            actions += [("continue", 0.1)] * _in_loop(statement)
        indent = site.indent_of(statement)
        for action, odds in actions if indent is not None else ():
            spelled = action.replace("''", '""')
            guard = f"if {condition}:\n{indent}{site.source.indent}{spelled}\n{indent}"
            at = statement.start_byte
            yield Mutation(at, at, guard, f"add the guard `if {condition}: {spelled}`", odds)


def _places(site: Site, name: str) -> list[Syntax]:
    """Ahead of the statement that raised, and for a parameter ahead of all others."""
    body = [part for part in parts(parts(site.root)[-1]) if part != docstring(site.root)]
    users = [
        statement
        for block in walk(site.root)
        if block.type == "block"
        for statement in parts(block)
        if statement.start_point.row + 1 in site.raised_here and re.search(rf"\b{re.escape(name)}\b", text(statement))
    ]
    return users + body[: name in site.parameters]


def _in_loop(node: Syntax | None) -> bool:
    while node and node.type != "function_definition":
        if (node := node.parent) and node.type in ("for_statement", "while_statement"):
            return True
    return False


def _inline(site: Site, name: str) -> Iterator[Mutation]:
    if not errors.is_about_none(site.failure):
        return
    for branch in site.find("if_statement", "elif_clause", "while_statement"):
        condition = parts(branch)[0]
        if re.search(rf"\b{re.escape(name)}\b", text(condition)):
            rest = operand(condition) if condition.type == "boolean_operator" else text(condition)
            yield swap(condition, f"{name} is not None and {rest}", 0.99)
            yield swap(condition, f"{name} is None or {text(condition)}", 0.98)
    for loop in site.find("for_statement", "for_in_clause"):
        for iterated in loop.children_by_field_name("right"):
            if text(iterated) == name:
                yield swap(iterated, f"{name} or ()", 0.97)


def _narrower_branches(site: Site) -> Iterator[Mutation]:
    """A branch that overwrites a parameter was meant only for when that has no value."""
    for branch in site.find("if_statement", "elif_clause"):
        condition, body = parts(branch)[:2]
        assigned = {text(name) for node in walk(body) for name in bound_by(node)}
        named = {text(node) for node in walk(condition)}
        rest = operand(condition) if " or " in text(condition) else text(condition)
        for name in sorted(assigned.intersection(site.parameters) - named):
            yield swap(condition, f"{rest} and {name} is None", 0.2)
            yield swap(condition, f"{rest} and not {name}", 0.18)


def _wider_excepts(site: Site) -> Iterator[Mutation]:
    for attempt in (node for node in walk(site.root) if node.type == "try_statement"):
        body = parts(attempt)[0]
        if site.raised_here.isdisjoint(range(body.start_point.row + 1, body.end_point.row + 2)):
            continue
        for clause in parts(attempt):
            if clause.type == "except_clause" and (caught := parts(clause)[0]).type != "block":
                caught = caught.children[0] if caught.type == "as_pattern" else caught
                listed = ", ".join(map(text, parts(caught) if caught.type == "tuple" else [caught]))
                yield swap(caught, f"({listed}, {site.failure.error})", 1)


def _wider_type_checks(site: Site) -> Iterator[Mutation]:
    for call in site.find("call"):
        if text(call.children[0]) == "isinstance" and len(given := parts(call.children[1])) == 2:
            value, types = given
            listed = [text(each) for each in (parts(types) if types.type == "tuple" else [types])]
            for seen in sorted(site.types_of(text(value)) - {*listed, "NoneType"}):
                yield swap(types, f"({', '.join(listed)}, {seen})", 0.5 if site.raised_here else 0.15)
