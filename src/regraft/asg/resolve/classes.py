"""The order of each class's bases, and what an attribute finds along it."""

import abc
import builtins
import collections.abc
import typing
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from regraft.asg.extract.facts import (
    Attribute,
    Class,
    Container,
    Either,
    Expression,
    ImportedName,
    Name,
    Typed,
    Variable,
)
from regraft.asg.resolve.layout import External, Module
from regraft.asg.resolve.names import Names, Origin

# None is a base that could not be told.
Base = Class | External | None
# Modules whose classes show all their attributes without an instance.
_TRANSPARENT = {"builtins": builtins, "abc": abc, "collections.abc": collections.abc}
_EMPTY = {"typing.Generic": typing.Generic, "typing.NamedTuple": collections.namedtuple("NamedTuple", "")}
_SCALARS = {External(f"builtins.{name}") for name in ("str", "bytes", "int", "float", "bool")}


def known_type(base: Base) -> type | None:
    if not isinstance(base, External):
        return None
    module, _, name = base.name.rpartition(".")
    found = _EMPTY.get(base.name) or getattr(_TRANSPARENT.get(module), name, None)
    return found if isinstance(found, type) and not issubclass(found, type) else None


@cache
def _known_names(base: External | None) -> frozenset[str]:
    """What a class outside the repo defines, leaving aside what every object has."""
    known = known_type(base)
    return frozenset(name for above in (known.__mro__[:-1] if known else ()) for name in vars(above))


class Classes:
    def __init__(self, names: Names, classes: Iterable[Class]) -> None:
        self._names = names
        self._orders: dict[Class, list[Base]] = {}
        self._denoted: dict[Variable, Class | Module | External | None] = {}
        self.descendants: dict[Class, list[Class]] = {}
        self._having: dict[str, set[Class]] = defaultdict(set)
        for defined in classes:
            for name in (*defined.variables, *defined.fields):
                self._having[name].add(defined)
            for ancestor in self.order(defined)[1:]:
                if isinstance(ancestor, Class):
                    self.descendants.setdefault(ancestor, []).append(defined)
        self.is_declared = cache(self._is_declared)
        self._mixing = cache(self._find_mixing)
        self._related = cache(self._find_related)
        self.lookup = cache(self._lookup)
        self.lookup_after = cache(self._lookup_after)

    def denoted(self, expression: Expression | None) -> Class | Module | External | None:
        """What a dotted name stands for, where that is plain without following any values."""
        if type(expression) is Name:
            return self._only(self._names.of_name(expression))
        if type(expression) is Attribute:
            owner = self.denoted(expression.object)
            if type(owner) is External:
                return External(f"{owner.name}.{expression.name}")
            if type(owner) is Class:
                return self._only(self._along(self.order(owner), expression.name))
            return self._only(self._names.member(owner, expression.name)) if type(owner) is Module else None
        if type(expression) is ImportedName:
            return self._only(self._names.of_import(expression))
        return expression if type(expression) is Class else None

    def _only(self, origins: tuple[Origin, ...]) -> Class | Module | External | None:
        if len(origins) != 1:
            return None
        (origin,) = origins
        if not isinstance(origin, Variable):
            return origin
        if len(origin.values) != 1 or origin.values[0] is None:
            return None
        if origin not in self._denoted:
            self._denoted[origin] = None
            with suppress(RecursionError):
                self._denoted[origin] = self.denoted(origin.values[0])
        return self._denoted[origin]

    def _is_declared(self, annotation: Expression | None) -> bool:
        """Whether an annotation says all that is worth knowing of a value."""
        if type(annotation) is Container:
            return self.is_declared(annotation.content)
        if type(annotation) is Either:
            contents = [option for option in annotation.options if type(option) is Container]
            return all(map(self.is_declared, contents or annotation.options))
        found = self.denoted(annotation.type) if type(annotation) is Typed else None
        return type(found) is Class or found in _SCALARS

    def bases(self, defined: Class) -> list[Base]:
        found = (self.denoted(base) for base in defined.bases)
        return [None if base is defined or isinstance(base, Module) else base for base in found]

    def order(self, defined: Class) -> list[Base]:
        if defined not in self._orders:
            # What a class that inherits from itself is left with.
            self._orders[defined] = [defined, None]
            bases = [base for base in self.bases(defined) if base != External("builtins.object")]
            lines: list[list[Base]] = [self.order(base) if isinstance(base, Class) else [base] for base in bases]
            merged = lines[0] if len(lines) == 1 else _merge([*lines, bases])
            self._orders[defined] = [defined, *(base for base in merged if base is not defined)]
        return self._orders[defined]

    def relatives(self, defined: Class, exact: bool) -> set[Base]:
        """Every class that an instance may get an attribute from."""
        return set(self.order(defined)) if exact else self._related(defined).union(self.order(defined))

    def _find_mixing(self, defined: Class) -> list[Class]:
        """Its subclasses with several bases. Any other has its base's order, so only these bring in new classes."""
        return [member for member in self.descendants.get(defined, ()) if len(member.bases) > 1]

    def _lookup(self, defined: Class, name: str, exact: bool, instance: bool) -> tuple[Variable, ...]:
        """The variables that the attribute may be: the class's own first, then, unless `exact`, its subclasses'."""
        if name not in self._having:
            return ()
        own = self._along(self.order(defined), name, instance)
        if exact or defined not in self.descendants:
            return own
        # A subclass differs only through a class that has the name and is not above this one.
        others = self._related(defined) & self._having[name]
        if not others:
            return own
        affected = (member for member in self.descendants[defined] if self._may_differ(member, others))
        found = (variable for member in affected for variable in self._along(self.order(member), name, instance))
        return tuple(dict.fromkeys((*own, *found)))

    def _may_differ(self, member: Class, having: set[Base]) -> bool:
        """From its base. One with a single base finds what that does, unless it has the name itself."""
        return member in having or (len(member.bases) > 1 and not having.isdisjoint(self._orders[member]))

    def _find_related(self, defined: Class) -> set[Base]:
        mixed_in = {base for member in self._mixing(defined) for base in self.order(member)}
        return mixed_in.union(self.descendants.get(defined, ())).difference(self.order(defined))

    def _lookup_after(self, defined: Class, name: str, exact: bool) -> tuple[Variable, ...]:
        """What `super().name` may be. A subclass can put other classes next in the order."""
        orders = (self.order(member) for member in (defined, *(() if exact else self._mixing(defined))))
        found = (self._along(order[order.index(defined) + 1 :], name) for order in orders)
        return tuple(dict.fromkeys(variable for variables in found for variable in variables))

    @staticmethod
    def _along(order: list[Base], name: str, instance: bool = False) -> tuple[Variable, ...]:
        found: list[Variable] = []
        hidden = False
        for base in order:
            if type(base) is not Class:
                hidden = hidden or name in _known_names(base)
                continue
            if not hidden and name in base.variables:
                found.append(base.variables[name])
                hidden = True
            if instance and name in base.fields:
                found.append(base.fields[name])
            elif hidden and not instance:
                break
        return tuple(found)


def _merge(lines: list[list[Base]]) -> list[Base]:
    """C3. Where Python would find no consistent order, the first base wins."""
    merged: list[Base] = []
    while lines := [line for line in lines if line]:
        free = (line[0] for line in lines if not any(line[0] in other[1:] for other in lines))
        head = next(free, lines[0][0])
        merged.append(head)
        lines = [[base for base in line if base != head] for line in lines]
    return merged
