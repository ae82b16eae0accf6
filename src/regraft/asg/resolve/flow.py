"""Which values may reach each variable, by assignments, arguments and returns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from regraft.asg.extract.facts import (
    Assignment,
    Attribute,
    CallSite,
    Class,
    Container,
    Either,
    Expression,
    Facts,
    Function,
    ImportedName,
    Name,
    SpecialCall,
    Super,
    Typed,
    TypeOf,
    Variable,
)
from regraft.asg.resolve.classes import Classes
from regraft.asg.resolve.layout import Module
from regraft.asg.resolve.members import Members, is_instance
from regraft.asg.resolve.names import Names, Origin
from regraft.asg.resolve.values import Bound, Held, Object, Parent, Value, bound, held, taken

# A variable that more values reach says little of any one call, and following it would not stay linear.
MAX_VALUES = 64
MAX_INSTANCES = 8
# More than any function takes; it keeps `f = partial(f, x)` finite.
_MAX_GIVEN = 9
FlowStep = Assignment | CallSite
Values = Sequence[Value]


class Flow:
    def __init__(self, names: Names, classes: Classes, members: Members, files: Sequence[Facts]) -> None:
        self._names, self._classes, self._members = names, classes, members
        self._cells: dict[Variable, Values] = {}
        # What each call with arguments calls, as it was last worked out.
        self.called: dict[CallSite, Values] = {}
        self._overfull: set[Variable] = set()
        # The steps to take again when a variable gains a value.
        self._readers: defaultdict[Variable, list[FlowStep]] = defaultdict(list)
        self._step: FlowStep | None = None
        self._pending: dict[FlowStep, None] = {}
        self._rules: dict[type, Callable[[Any], Values]] = {
            Name: self._name,
            Attribute: self._attribute,
            CallSite: self._result,
            SpecialCall: self._special_call,
            Typed: self._typed,
            Variable: self._read,
            Function: lambda function: () if function.definition.overload else (function,),
            Class: lambda defined: (Object(defined, False, True),),
            ImportedName: lambda imported: self._of_origins(names.of_import(imported)),
            Either: lambda either: [value for option in either.options for value in self.values(option)],
            Container: lambda container: held(self.values(container.content), container.slot),
            TypeOf: lambda of: [Object(found.type, False, found.exact) for found in self._objects(of.operand, True)],
            Super: lambda of: [Parent(found.type) for found in self._objects(of.type, False)],
        }
        self._solve(files)

    def values(self, expression: Expression) -> Values:
        return self._rules[type(expression)](expression)

    def _solve(self, files: Sequence[Facts]) -> None:
        # What depends on little goes first, which spares most steps a second turn.
        turns: dict[type, list[FlowStep]] = {Function: [], Class: [], Typed: [], ImportedName: [], Name: []}
        for facts in files:
            for assignment in facts.assignments:
                turns.get(type(assignment.value), turns[Name]).append(assignment)
        steps = [step for turn in turns.values() for step in turn]
        steps += [call for facts in files for call in facts.calls if call.keywords or any(call.arguments)]
        while steps:
            for step in steps:
                self._step = step
                if isinstance(step, CallSite):
                    self._pass_arguments(step)
                elif values := self._rules[type(step.value)](step.value):
                    self._assign(step.target, values)
            steps, self._pending = list(self._pending), {}
        self._step = None
        self._readers.clear()

    def _read(self, variable: Variable) -> Values:
        if self._step is not None:
            self._readers[variable].append(self._step)
        return self._cells.get(variable, ())

    def _add(self, variable: Variable, values: Values) -> None:
        if variable in self._overfull:
            return
        cell = self._cells.get(variable, ())
        grown = tuple(dict.fromkeys((*cell, *values))) if cell or len(values) > 1 else values
        if len(grown) == len(cell):
            return
        if len(grown) > MAX_INSTANCES and (len(grown) > MAX_VALUES or sum(map(_holds_instance, grown)) > MAX_INSTANCES):
            self._overfull.add(variable)
            grown = [value for value in cell[:1] if type(value) is Object and not value.exact]
        self._cells[variable] = grown
        if readers := self._readers.pop(variable, None):
            self._pending.update(dict.fromkeys(readers))

    def _assign(self, target: Variable | Name | Attribute, values: Values) -> None:
        if isinstance(target, Variable):
            self._add(target, values)
        elif isinstance(target, Name):
            is_local = target.version and not target.version.imported
            self._add_to([target.version] if target.version and is_local else self._names.of_name(target), values)
        else:
            for owner in self.values(target.object):
                found = self._members.own(owner, target.name)
                fields = [origin for origin in found if type(origin) is Variable and origin.is_field]
                self._add_to(fields[:1] or found[:1], values)

    def _add_to(self, origins: Iterable[Origin], values: Values) -> None:
        for origin in origins:
            # A test that patches a function does not change what the rest of the repo calls.
            is_data = type(origin) is Variable and all(found.kind == "variable" for found in origin.definitions)
            if type(origin) is Variable and is_data and not self._classes.is_declared(origin.annotation):
                self._add(origin, values)

    def _pass_arguments(self, call: CallSite) -> None:
        self.called[call] = called = self._rules[type(call.function)](call.function)
        for value in called:
            for callee in self._members.callees(value):
                for parameter, argument in _matched(call, callee):
                    values = argument and self._rules[type(argument)](argument)
                    if values and not self._classes.is_declared(parameter.values[0]):
                        self._add(parameter, values)

    def _name(self, name: Name) -> Values:
        if name.version is None:
            return self._of_origins(self._names.of_name(name))
        if self._step is not None:
            self._readers[name.version].append(self._step)
        return self._cells.get(name.version, ())

    def _of_origins(self, origins: Iterable[Origin]) -> Values:
        values: list[Value] = []
        for origin in origins:
            if type(origin) is Variable:
                values += self._read(origin)
            elif type(origin) is Module:
                values.append(origin)
        return values

    def _attribute(self, attribute: Attribute) -> Values:
        owners = self._rules[type(attribute.object)](attribute.object)
        if not owners:
            return ()
        values: list[Value] = []
        for owner in owners:
            member = self._members.of(owner, attribute.name, attribute.on_self)
            values += member.fixed
            for variable in member.plain:
                values += self._read(variable)
            for getter in member.getters:
                values += self._read(getter.result)
            for variable in member.binding:
                for value in self._read(variable):
                    values.append(bound(value, is_instance(owner)))
        return values if len(values) < 2 else _distinct(values)

    def _result(self, call: CallSite) -> Values:
        called = self._rules[type(call.function)](call.function)
        if not called:
            return ()
        values: list[Value] = []
        echoed: dict[Expression | None, None] = {}
        for value in called:
            if type(value) is Object and not value.instance and call.kind != "partial":
                values.append(Object(value.type, True, value.exact))
                continue
            for callee in self._members.callees(value):
                values += self._returned(call, callee)
                if callee.function.echoed and call.kind == "call":
                    echoed |= _echoed(call, callee)
        for argument in filter(None, echoed):
            values += self.values(argument)
        return values if len(values) < 2 else _distinct(values)

    def _returned(self, call: CallSite, callee: Bound) -> Values:
        if call.kind == "partial":
            return [Bound(callee.function, min(callee.given + len(call.arguments), _MAX_GIVEN))]
        values = self._read(callee.function.result)
        if call.kind == "decorator":
            # Its own wrapper, but not the other functions that went through it.
            return [value for value in values if type(value) is Object or _is_inside(value, callee.function)]
        return values

    def _special_call(self, special_call: SpecialCall) -> Values:
        values: list[Value] = []
        for value in self._rules[type(special_call.operand)](special_call.operand):
            if type(value) is Held:
                values += taken(value, special_call.method, special_call.index)
            elif type(value) is Object and not value.instance:
                # `Stack[int]` is still the class.
                values += [value] if special_call.method == "__getitem__" else []
            elif type(value) is Object and special_call.method.startswith("__"):
                methods = self._members.special(value, special_call.method)
                results = [found for method in methods for found in self._read(method.function.result)]
                is_iteration = special_call.method == "__iter__"
                values += [found.value for found in results if type(found) is Held] if is_iteration else results
        return values if len(values) < 2 else _distinct(values)

    def _typed(self, typed: Typed) -> Values:
        found = self._classes.denoted(typed.type)
        return (Object(found, typed.instance, found not in self._classes.descendants),) if type(found) is Class else ()

    def _objects(self, expression: Expression, instance: bool) -> list[Object]:
        return [value for value in self.values(expression) if type(value) is Object and value.instance == instance]


def _holds_instance(value: Value) -> bool:
    return _holds_instance(value.value) if type(value) is Held else is_instance(value)


def _distinct(values: Values) -> Values:
    distinct = tuple(dict.fromkeys(values))
    return distinct if len(distinct) <= MAX_VALUES else ()


def _matched(call: CallSite, callee: Bound) -> Iterable[tuple[Variable, Expression | None]]:
    pairs = list(zip(callee.function.positional[callee.given :], call.arguments))  # noqa: B905 (a keyword is slow)
    for given in call.keywords:
        if parameter := callee.function.keywords.get(given.name):
            pairs.append((parameter, given.value))
    return pairs


def _echoed(call: CallSite, callee: Bound) -> dict[Expression | None, None]:
    return {given: None for parameter, given in _matched(call, callee) if parameter in callee.function.echoed}


def _is_inside(value: Value, function: Function) -> bool:
    return type(value) is Function and value.definition.parent is function.definition
