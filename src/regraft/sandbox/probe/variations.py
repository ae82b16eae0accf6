"""Small changes of a call's arguments: another size, an empty value, an iterator for a list, a flag turned over."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from enum import Enum
from itertools import combinations, islice, zip_longest
from typing import Any

from .spelling import fields

Arguments = dict[str, Any]
_DEEPEST = 3
_FOR_EACH_PART = 4
_NOTHING = object()


def varied_arguments(arguments: Arguments) -> Iterator[Arguments]:
    """The arguments take turns, so that the first few variations touch them all. The originals stay as they are."""
    sources = [_one_varied(arguments, name, _DEEPEST) for name in arguments]
    return _in_turn([*sources, _crossed(arguments)])


def _one_varied(values: dict[Any, Any], key: object, depth: int) -> Iterator[dict[Any, Any]]:
    for value in _varied(values[key], depth):
        yield {**values, key: value}


def _crossed(arguments: Arguments) -> Iterator[Arguments]:
    """Two arguments of one type, exchanged or made equal."""
    for one, other in combinations(arguments, 2):
        if type(arguments[one]) is type(arguments[other]) and type(arguments[one]) in (int, float, str, list, tuple):
            yield {**arguments, one: arguments[other], other: arguments[one]}
            yield {**arguments, one: arguments[other]}


def _varied(value: Any, depth: int) -> Iterator[Any]:
    kind = type(value)
    if kind is bool:
        yield not value
    elif kind is int:
        yield from (value + 1, value - 1, 2 * value + 3, 0, value // 2, value + 2, 1, 10 * value, -value)
    elif kind is float:
        yield from (value + 0.5, value / 2, 0.0, 3 * value, value - 1, -value)
    elif kind in (str, bytes):
        yield from (value[:-1], value + value, value[1:], value[:0], value[::-1], value.swapcase(), value[:1])
        yield value.center(len(value) + 2)
    elif kind is set:
        yield from (set(), set(list(value)[1:]))
    elif depth and kind in (list, tuple):
        yield from _varied_sequence(value, depth - 1)
    elif depth and kind is dict:
        yield from _in_turn([_smaller(value), _varied_parts(value, depth - 1)])
    elif depth and not isinstance(value, Enum):
        yield from _varied_object(value, depth - 1)


def _varied_sequence(value: Any, depth: int) -> Iterator[Any]:
    resized = [value[:-1], value[::-1], value[1:], value[:0], value + value[:1], value[1:] + value[:1], value[:1]]
    if type(value) is list and depth == _DEEPEST - 1:
        resized.insert(4, iter(value))
    ends = {index: value[index] for index in (0, len(value) - 1) if value}
    changed = (
        type(value)(parts.get(index, item) for index, item in enumerate(value)) for parts in _varied_parts(ends, depth)
    )
    return _in_turn([iter(resized), changed])


def _smaller(value: dict[Any, Any]) -> Iterator[dict[Any, Any]]:
    items = list(value.items())
    yield from (dict(items[:-1]), {}, dict(items[1:]))


def _varied_parts(parts: dict[Any, Any], depth: int) -> Iterator[dict[Any, Any]]:
    return _in_turn([islice(_one_varied(parts, key, depth), _FOR_EACH_PART) for key in parts])


def _varied_object(value: object, depth: int) -> Iterator[object]:
    for attributes in _varied_parts(fields(value), depth):
        try:
            other = copy(value)
            if other is value:
                return
            for name, attribute in attributes.items():
                object.__setattr__(other, name, attribute)
        except Exception:
            return
        yield other


def _in_turn(sources: list[Iterator[Any]]) -> Iterator[Any]:
    for row in zip_longest(*sources, fillvalue=_NOTHING):
        yield from (each for each in row if each is not _NOTHING)
