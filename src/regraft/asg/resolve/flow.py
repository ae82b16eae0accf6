"""Which values may reach each variable, by assignments, arguments and returns, whatever the order of statements."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from regraft.asg.extract.facts import (
    Assignment,
    Attribute,
    Call,
    Class,
    Container,
    Either,
    Expression,
    Facts,
    Function,
    Import,
    Name,
    Operation,
    Super,
    Typed,
    TypeOf,
    Variable,
)
from regraft.asg.resolve.classes import Classes
from regraft.asg.resolve.layout import Module
from regraft.asg.resolve.names import Names, Origin
from regraft.asg.resolve.values import Bound, Held, Object, Parent, Value, bound, held, taken

# A variable that more values reach says nothing of any one call, and following it would not stay linear.
MAX_VALUES = 48
Step = Assignment | Call


class Flow:
    def __init__(self, names: Names, classes: Classes, files: Sequence[Facts]) -> None:
        self._names, self._classes = names, classes
        self._cells: dict[Variable, list[Value]] = {}
        self._overfull: set[Variable] = set()
        self._fields = {field for facts in files for found in facts.classes for field in found.fields.values()}
        # The steps to take again when a variable gains a value.
        self._readers: defaultdict[Variable, list[Step]] = defaultdict(list)
        self._step: Step | None = None
        self._pending: dict[Step, None] = {}
        self._rules: dict[type, Callable[[Any], list[Value]]] = {
            Name: self._name,
            Attribute: self._attribute,
            Call: self._result,
            Operation: self._operation,
            Typed: self._typed,
            Function: lambda function: [] if function.definition.overload else [function],
            Class: lambda defined: [Object(defined, False, True)],
            Import: lambda imported: self._of_origins(names.of_import(imported)),
            Either: lambda either: [value for option in either.options for value in self.values(option)],
            Container: lambda container: held(self.values(container.content), container.slot),
            TypeOf: lambda of: [Object(found.type, False, found.exact) for found in self._objects(of.operand, True)],
            Super: lambda of: [Parent(found.type) for found in self._objects(of.type, False)],
        }
        self._solve(files)

    def values(self, expression: Expression) -> list[Value]:
        return self._rules[type(expression)](expression)

    def callees(self, value: Value) -> list[Bound]:
        """The functions that run when a value is called."""
        if type(value) is Function:
            return [Bound(value, 0)]
        if type(value) is Object and value.instance:
            return self.methods(value, "__call__")
        if type(value) is Object:
            return self.methods(value, "__new__") + self.methods(value, "__init__")
        return [value] if type(value) is Bound else []

    def methods(self, owner: Object, name: str) -> list[Bound]:
        variables = self._classes.lookup(owner.type, name, owner.exact, False)
        return [
            Bound(value, 1) for variable in variables for value in self.held_by(variable) if type(value) is Function
        ]

    def variables(self, owner: Value, name: str) -> tuple[Origin, ...]:
        """What an attribute of a value may be."""
        if type(owner) is Object:
            return self._classes.lookup(owner.type, name, owner.exact, owner.instance)
        if type(owner) is Parent:
            return self._classes.lookup_after(owner.type, name, False)
        return self._names.member(owner, name) if type(owner) is Module else ()

    def held_by(self, variable: Variable) -> list[Value]:
        if self._step is not None:
            self._readers[variable].append(self._step)
        return self._cells.get(variable) or []

    def _solve(self, files: Sequence[Facts]) -> None:
        assignments = [assignment for facts in files for assignment in facts.assignments]
        # What depends on nothing goes first, which spares most steps a second turn.
        rank = {Function: 0, Class: 0, Typed: 0, Import: 1}
        steps: list[Step] = [*sorted(assignments, key=lambda step: rank.get(type(step.value), 2))]
        steps += [call for facts in files for call in facts.calls if call.keywords or any(call.arguments)]
        while steps:
            for self._step in steps:
                if isinstance(self._step, Call):
                    self._pass_arguments(self._step)
                else:
                    self._assign(self._step)
            steps, self._pending = list(self._pending), {}
        self._step = None
        self._readers.clear()

    def _add(self, variable: Variable, values: list[Value]) -> None:
        cell = self._cells.get(variable, [])
        if not values or variable in self._overfull:
            return
        grown = list(dict.fromkeys(cell + values))
        if len(grown) > max(MAX_VALUES, len(variable.values)):
            self._overfull.add(variable)
            self._cells[variable] = [value for value in cell if type(value) is Object and not value.exact][:1]
        elif len(grown) > len(cell):
            self._cells[variable] = grown
            self._pending.update(dict.fromkeys(self._readers.pop(variable, ())))

    def _assign(self, assignment: Assignment) -> None:
        target, values = assignment.target, self.values(assignment.value)
        if not values:
            return
        if type(target) is Variable:
            self._add(target, values)
        elif type(target) is Name:
            self._add_to(self._names.of_name(target), values)
        elif type(target) is Attribute:
            for owner in self.values(target.object):
                found = self.variables(
                    Object(owner.type, owner.instance, True) if type(owner) is Object else owner, target.name
                )
                self._add_to([origin for origin in found if origin in self._fields][:1] or found[:1], values)

    def _add_to(self, origins: Iterable[Origin], values: list[Value]) -> None:
        for origin in origins:
            # A test that patches a function does not change what the rest of the repo calls.
            if type(origin) is Variable and all(found.kind == "variable" for found in origin.definitions):
                self._add(origin, values)

    def _pass_arguments(self, call: Call) -> None:
        for value in self.values(call.function):
            for callee in self.callees(value):
                for parameter, argument in _matched(call, callee):
                    if type(parameter.values[0]) is not Typed or not self.values(parameter.values[0]):
                        self._add(parameter, self.values(argument))

    def _name(self, name: Name) -> list[Value]:
        return self.held_by(name.variable) if name.variable else self._of_origins(self._names.of_name(name))

    def _of_origins(self, origins: Iterable[Origin]) -> list[Value]:
        values: list[Value] = []
        for origin in origins:
            values += self.held_by(origin) if type(origin) is Variable else [origin] if type(origin) is Module else []
        return values

    def _attribute(self, attribute: Attribute) -> list[Value]:
        values: list[Value] = []
        for owner in self.values(attribute.object):
            instance = type(owner) is Parent or (type(owner) is Object and owner.instance)
            for origin in self.variables(owner, attribute.name):
                if type(owner) is Module or type(origin) is not Variable or origin in self._fields:
                    values += self._of_origins([origin])
                    continue
                for value in self.held_by(origin):
                    if type(value) is Function and value.flavor in ("property", "setter"):
                        values += self.held_by(value.result) if instance else []
                    else:
                        values.append(bound(value, instance))
        return values if len(values) < 2 else list(dict.fromkeys(values))

    def _result(self, call: Call) -> list[Value]:
        values: list[Value] = []
        for value in self.values(call.function):
            if call.kind == "partial":
                values += [
                    Bound(found.function, min(found.given + len(call.arguments), 9)) for found in self.callees(value)
                ]
            elif type(value) is Object and not value.instance:
                values.append(Object(value.type, True, value.exact))
            else:
                for callee in self.callees(value):
                    values += self._returned(call, callee)
        return values if len(values) < 2 else list(dict.fromkeys(values))

    def _returned(self, call: Call, callee: Bound) -> list[Value]:
        function = callee.function
        values = self.held_by(function.result)
        if call.kind == "decorator":
            # Its own wrapper, but not the other functions that went through it.
            return [value for value in values if type(value) is Object or _is_inside(value, function)]
        if function.echoed:
            echoed = (argument for parameter, argument in _matched(call, callee) if parameter in function.echoed)
            return values + [value for argument in echoed for value in self.values(argument)]
        return values

    def _operation(self, operation: Operation) -> list[Value]:
        values: list[Value] = []
        for value in self.values(operation.operand):
            if type(value) is Held:
                values += taken(value, operation.method, operation.index)
            elif type(value) is Object and not value.instance:
                # `Stack[int]` is still the class.
                values += [value] if operation.method == "__getitem__" else []
            elif type(value) is Object and operation.method.startswith("__"):
                results = [
                    found
                    for method in self.methods(value, operation.method)
                    for found in self.held_by(method.function.result)
                ]
                if operation.method == "__iter__":
                    results = [found.value for found in results if type(found) is Held]
                values += results
        return values if len(values) < 2 else list(dict.fromkeys(values))

    def _typed(self, typed: Typed) -> list[Value]:
        found = self._classes.denoted(typed.type)
        return [Object(found, typed.instance, False)] if type(found) is Class else []

    def _objects(self, expression: Expression, instance: bool) -> list[Object]:
        return [value for value in self.values(expression) if type(value) is Object and value.instance == instance]


def _matched(call: Call, callee: Bound) -> list[tuple[Variable, Expression]]:
    function = callee.function
    pairs = list(zip(function.positional[callee.given :], call.arguments, strict=False))
    pairs += [(function.keywords[key.name], key.value) for key in call.keywords if key.name in function.keywords]
    return [(parameter, argument) for parameter, argument in pairs if argument is not None]


def _is_inside(value: Value, function: Function) -> bool:
    return type(value) is Function and value.definition.parent is function.definition
