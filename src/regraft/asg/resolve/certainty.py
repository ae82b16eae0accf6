"""When a name surely resolves to nothing. Any doubt counts against saying so."""

import re
from collections.abc import Sequence
from functools import cache

from regraft.asg.extract.facts import (
    Attribute,
    CallSite,
    Class,
    Expression,
    Facts,
    Function,
    Name,
    Super,
    Typed,
    Variable,
)
from regraft.asg.resolve.classes import Base, Classes, known_type
from regraft.asg.resolve.flow import Flow
from regraft.asg.resolve.layout import External, Module
from regraft.asg.resolve.names import Names, Origin
from regraft.asg.resolve.values import Object, Parent

Sure = Module | Object | Parent | Function | None
_EXPECTED = {
    "name": {"NameError"},
    "attribute": {"AttributeError"},
    "keyword": {"TypeError"},
    "module": {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"},
    "imported": {"ImportError", "Exception", "BaseException"},
}
_SPECIAL_OR_MANGLED = re.compile(r"__\w+__|_[^\W_]\w*__\w+")
_MEANT_AS_BASE = re.compile(r"Mix[iI]n|Base|Abstract")


class Certainty:
    def __init__(self, names: Names, classes: Classes, flow: Flow, files: Sequence[Facts]) -> None:
        self._names, self._classes = names, classes
        self._loose = {name for facts in files for name in facts.loose_attributes}
        self._injected = {
            use.name
            for facts in files
            for use in facts.attributes
            if use.role == "stored" and isinstance(classes.denoted(use.object), Module | External)
        }
        opened = [value for facts in files for expression in facts.opened for value in flow.values(expression)]
        self._opened: set[object] = {value.type if type(value) is Object else value for value in opened}
        self.lacks = cache(self._lacks)
        self._sure: dict[Variable, Sure] = {}

    @staticmethod
    def is_expected(facts: Facts, kind: str, at: int) -> bool:
        """Whether the code is ready for the error, or too broken to be judged."""
        guards = (guard for guard in facts.guards if guard.start <= at < guard.end)
        return facts.error_at is not None or any(guard.errors & _EXPECTED[kind] for guard in guards)

    def sure(self, expression: Expression | None) -> Sure:
        """The one thing that an expression can be."""
        if type(expression) is Name:
            if expression.version and expression.variable and not expression.variable.imported:
                return self._sure_of(expression.version)
            return self._only(self._names.of_name(expression))
        if type(expression) is Attribute:
            return self._attribute(self.sure(expression.object), expression.name)
        if type(expression) is CallSite:
            return self._made(expression)
        if type(expression) is Function:
            return expression
        named = expression.type if isinstance(expression, Typed | Super) else expression
        found = self._classes.denoted(named)
        if type(found) is not Class:
            return found if type(found) is Module and named is expression else None
        if type(expression) is Typed:
            return Object(found, expression.instance, False)
        return Parent(found) if type(expression) is Super else Object(found, False, True)

    def is_unbound(self, module: Module, name: str) -> bool:
        return name not in self._injected and module not in self._opened and self._names.lacks(module, name)

    def missing_from(self, use: Attribute) -> Sure:
        """The module or class that surely has no such attribute."""
        owner = None if use.name in self._loose else self.sure(use.object)
        return owner if owner and self.lacks(owner, use.name) else None

    def _lacks(self, owner: Sure, name: str) -> bool:
        if type(owner) is Module:
            return self.is_unbound(owner, name)
        if not isinstance(owner, Object | Parent) or name in self._loose or _SPECIAL_OR_MANGLED.fullmatch(name):
            return False
        if type(owner) is Object and self._classes.lookup(owner.type, name, True, owner.instance):
            return False
        exact = type(owner) is Object and owner.exact
        if not exact and self._awaits_subclass(owner.type):
            return False
        if type(owner) is Object and not owner.instance and hasattr(type, name):
            return False
        bases = self._classes.relatives(owner.type, exact)
        if type(owner) is Parent:
            bases.discard(owner.type)
        return self._opened.isdisjoint(bases) and not any(_may_have(base, name) for base in bases)

    def callee(self, call: CallSite) -> Function | None:
        """The one function whose own signature the call has to fit."""
        found = self.sure(call.function)
        if type(found) is Object and not found.instance and self._is_plain(found.type):
            order = self._classes.order(found.type)
            owner = next((base for base in order if type(base) is not Class or "__init__" in base.variables), None)
            found = self._attribute(found, "__init__") if type(owner) is Class else None
        return found if type(found) is Function and not found.wrapped else None

    def _is_plain(self, defined: Class) -> bool:
        """Whether calling it just makes an instance, with an `__init__` that is written out."""
        order = self._classes.order(defined)
        return not any(
            base is None or (type(base) is Class and (base.generated or "__new__" in base.variables)) for base in order
        )

    def _awaits_subclass(self, defined: Class) -> bool:
        """A mixin may use what only its users' classes will have."""
        is_abstract = defined.is_mixin or External("abc.ABC") in self._classes.bases(defined)
        return is_abstract or bool(_MEANT_AS_BASE.search(defined.definition.qualname))

    def _made(self, call: CallSite) -> Sure:
        found = self.sure(call.function)
        if type(found) is not Object or found.instance or self._classes.lookup(found.type, "__new__", False, False):
            return None
        return Object(found.type, True, found.exact) if call.kind == "call" else None

    def _attribute(self, owner: Sure, name: str) -> Sure:
        if type(owner) is Module:
            return self._only(self._names.member(owner, name))
        if not isinstance(owner, Object | Parent):
            return None
        if any(
            base is None or (type(base) is External and not known_type(base)) for base in self._before(owner.type, name)
        ):
            return None
        if type(owner) is Parent:
            found = self._only(self._classes.lookup_after(owner.type, name, False))
        else:
            found = self._only(self._classes.lookup(owner.type, name, owner.exact, owner.instance))  # type: ignore[union-attr]
        if type(found) is Function:
            return None if found.flavor in ("property", "setter") else found
        is_descriptor = type(found) is Object and self._classes.lookup(found.type, "__get__", True, False)
        return None if name in self._loose or is_descriptor else found

    def _before(self, defined: Class, name: str) -> list[Base]:
        """The bases that Python asks before the first that is known to have the name."""
        order = self._classes.order(defined)
        having = (index for index, base in enumerate(order) if type(base) is Class and name in base.variables)
        return order[: next(having, 0)]

    def _only(self, origins: Sequence[Origin]) -> Sure:
        origin = origins[0] if len(origins) == 1 else None
        if type(origin) is Variable:
            return self._sure_of(origin)
        return origin if type(origin) is Module else None

    def _sure_of(self, variable: Variable) -> Sure:
        if variable not in self._sure:
            self._sure[variable] = None
            values = [one for one in variable.values if type(one) is not Function or not one.definition.overload]
            try:
                self._sure[variable] = self.sure(values[0]) if len(values) == 1 and values[0] else None
            except RecursionError:
                # Nothing is sure at the end of thousands of aliases.
                return None
        return self._sure[variable]


def _may_have(base: Base, name: str) -> bool:
    if type(base) is not Class:
        known = known_type(base)
        return known is None or hasattr(known, name)
    hooks = ("__getattr__", "__getattribute__", "__init_subclass__")
    return base.dynamic or name in base.fields or any(found in base.variables for found in (name, *hooks))
