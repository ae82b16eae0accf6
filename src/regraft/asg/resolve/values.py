"""The values that are followed through a program: only the repo's own modules, classes, functions and instances."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from regraft.asg.extract.facts import Class, Function, Slot
from regraft.asg.resolve.layout import Module


class Object(Struct, frozen=True, cache_hash=True):
    """An instance of a class, or the class itself. Unless it is `exact`, a subclass may stand in."""

    type: Class
    instance: bool
    exact: bool


class Bound(Struct, frozen=True, cache_hash=True):
    """A function whose first arguments are given already."""

    function: Function
    given: int


class Parent(Struct, frozen=True):
    """What `super()` returns."""

    type: Class


class Held(Struct, frozen=True, cache_hash=True):
    """A container with this value in it."""

    value: Value
    slot: Slot


Value = Module | Function | Object | Bound | Parent | Held


def held(values: Sequence[Value], slot: Slot) -> list[Value]:
    """Containers are followed two deep, which also keeps `x = [x]` finite."""
    return [Held(value, slot) for value in values if type(value) is not Held or type(value.value) is not Held]


def taken(container: Held, method: str, index: int | None) -> list[Value]:
    """What a method or an operator of a built-in container gives."""
    value, slot = container.value, container.slot
    if method in ("copy", "__add__", "__or__"):
        return [container] if isinstance(slot, str) else [Held(value, "item")]
    if method in ("values", "items") and slot == "value":
        return held(held([value], 1) if method == "items" else [value], "item")
    fits = index is None or slot == index or isinstance(slot, str)
    if method in ("__iter__", "__next__", "__enter__", "__aenter__"):
        return [value] if fits and slot != "value" else []
    return [value] if fits and method in ("__getitem__", "get", "pop", "popleft", "setdefault") else []


def bound(value: Value, instance: bool) -> Value:
    """A value of a class's body, as it is seen through the class or an instance."""
    if type(value) is Function and (value.flavor == "class" or (instance and value.flavor == "plain")):
        return Bound(value, 0 if value.definition.qualname.endswith(".__new__") else 1)
    return value
