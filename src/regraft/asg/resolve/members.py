"""What an attribute or a call of one value leads to. None of it depends on the flow of values, so it is kept."""

from functools import cache

from msgspec import Struct

from regraft.asg.extract.facts import Function, Variable
from regraft.asg.resolve.classes import Classes
from regraft.asg.resolve.layout import Module
from regraft.asg.resolve.names import Names, Origin
from regraft.asg.resolve.values import Bound, Object, Parent, Value, bound

# Past this many overrides, only the method that the class itself has counts as reached. A method runs for every
# subclass as `self`, while what is merely declared as a base class is seldom all of them at any one place.
MAX_OVERRIDES_ON_SELF = 32
MAX_OVERRIDES = 8


class Member(Struct):
    origins: tuple[Origin, ...] = ()
    # Plain methods and modules.
    fixed: tuple[Value, ...] = ()
    # Variables whose values come out as they are, and those of a class's body, whose functions get bound.
    plain: tuple[Variable, ...] = ()
    binding: tuple[Variable, ...] = ()
    getters: tuple[Function, ...] = ()
    setters: tuple[Function, ...] = ()


def is_instance(owner: Value) -> bool:
    return type(owner) is Parent or (type(owner) is Object and owner.instance)


class Members:
    def __init__(self, names: Names, classes: Classes) -> None:
        self._names, self._classes = names, classes
        self.of = cache(self._of)
        self.callees = cache(self._callees)
        self.special = cache(self._special)

    def own(self, owner: Value, name: str) -> tuple[Origin, ...]:
        """What the attribute is if no subclass overrides it."""
        return self._origins(owner, name, exact=True)

    def _origins(self, owner: Value, name: str, exact: bool) -> tuple[Origin, ...]:
        if type(owner) is Object:
            return self._classes.lookup(owner.type, name, exact or owner.exact, owner.instance)
        if type(owner) is Parent:
            return self._classes.lookup_after(owner.type, name, exact)
        return self._names.member(owner, name) if type(owner) is Module else ()

    def _of(self, owner: Value, name: str, on_self: bool) -> Member:
        origins = self._origins(owner, name, exact=False)
        most = MAX_OVERRIDES_ON_SELF if on_self else MAX_OVERRIDES
        member = Member(origins if len(origins) <= most else self.own(owner, name))
        for origin in member.origins:
            if type(origin) is not Variable:
                member.fixed += (origin,) if type(origin) is Module else ()
            elif type(owner) is Module or origin.is_field:
                member.plain += (origin,)
            else:
                _add_class_variable(member, origin, is_instance(owner))
        return member

    def _callees(self, value: Value) -> list[Bound]:
        """The functions that run when a value is called."""
        if type(value) is Function:
            return [Bound(value, 0)]
        if type(value) is Object and value.instance:
            return self.special(value, "__call__")
        if type(value) is Object:
            made = Object(value.type, False, True)
            return self.special(made, "__new__") + self.special(made, "__init__")
        return [value] if type(value) is Bound else []

    def _special(self, owner: Object, name: str) -> list[Bound]:
        """A special method. That some subclass has one is no sign that it is called: the class itself must."""
        own = self._classes.lookup(owner.type, name, True, False)
        origins = self.of(owner, name, False).origins if own else ()
        values = [value for origin in origins if type(origin) is Variable for value in origin.values]
        return [Bound(value, 1) for value in values if type(value) is Function and not value.definition.overload]


def _add_class_variable(member: Member, variable: Variable, instance: bool) -> None:
    getter = setter = None
    methods: list[Value] = []
    for value in variable.values:
        if type(value) is not Function or value.definition.overload:
            continue
        if value.flavor == "property":
            getter = value
        elif value.flavor == "setter":
            setter = setter or value
        if not value.wrapped:
            methods.append(bound(value, instance))
    if getter:
        member.getters += (getter,) if instance else ()
        member.setters += (setter,) if setter and instance else ()
    elif len(methods) == len(variable.values):
        member.fixed += tuple(methods)
    else:
        member.binding += (variable,)
