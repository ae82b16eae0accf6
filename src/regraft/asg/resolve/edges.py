"""The edges that one file's code makes."""

from collections.abc import Iterable, Sequence

from regraft.asg.extract.facts import Attribute, CallSite, Class, Definition, Expression, ImportedName, Name, Variable
from regraft.asg.resolve.layout import External, Missing, Module
from regraft.asg.resolve.names import Origin
from regraft.asg.resolve.program import Program
from regraft.asg.resolve.values import Object, Value
from regraft.asg.schema import Edge, EdgeKind

# An operator on something that may be of more classes than this is most likely on none of them.
MAX_OPERANDS = 3
# A call, a base and a decorator have edges of their own, and `a` in `a.b` is read only if it is data or a class.
_READ_KINDS = {"read": ("variable", "class", "function"), "object": ("variable", "class"), "stored": ()}


def edges_of(program: Program, file: str) -> list[Edge]:
    return list(dict.fromkeys(_Edges(program, file).found))


class _Edges:
    def __init__(self, program: Program, file: str) -> None:
        self._program, self._facts = program, program.facts[file]
        self._values, self._nodes, self._ids = program.flow.values, program.nodes, program.nodes.ids
        self._members = program.members
        self._line_of = program.sources[file].line_of
        self.found: list[Edge] = []
        self._structure()
        for imported in self._facts.imports:
            self._import(imported)
        has_stars = any(imported.name == "*" for imported in self._facts.imports)
        for name in self._facts.names:
            if name.variable or name.role != "called" or has_stars:
                self._reads(name, program.names.of_name(name))
        for attribute in self._facts.attributes:
            self._attribute(attribute)
        for call in self._facts.calls:
            self._call(call)
        self._special_calls()

    def _add(self, source: Definition, target: str, kind: EdgeKind, at: int) -> None:
        self.found.append(Edge(self._ids[source], target, kind, self._line_of(at)))

    def _structure(self) -> None:
        for found in self._facts.definitions:
            if found.parent:
                self._add(found.parent, self._ids[found], "contains", found.start)
        for defined in self._facts.classes:
            for written, base in zip(defined.bases, self._program.classes.bases(defined), strict=True):
                if base and isinstance(written, Name | Attribute):
                    target = self._ids[base.definition] if isinstance(base, Class) else self._nodes.of(base)
                    self._add(defined.definition, target, "inherits", written.start)

    def _import(self, imported: ImportedName) -> None:
        found = self._program.names.found[imported]
        if isinstance(found, Missing):
            return
        origins = self._program.names.of_import(imported) if imported.name != "*" else ()
        # An imported name is a node whether or not it is used, so that its reference has a target.
        for origin in (found, *origins):
            if not isinstance(origin, Variable):
                self._nodes.of(origin)
        if isinstance(found, Module) and imported.name and found.children.get(imported.name) in origins:
            found = found.children[imported.name]
        module, target = self._ids[self._facts.module.definition], self._nodes.of(found)
        if target != module:
            line = self._line_of(imported.start)
            self.found.append(Edge(module, target, "imports", line, imported.deferred, imported.type_checking))

    def _reads(self, use: Name | Attribute, origins: Iterable[Origin]) -> None:
        kinds = _READ_KINDS.get(use.role, ("variable",))
        for origin in origins:
            if isinstance(origin, Variable):
                for found in origin.definitions:
                    if found.kind in kinds and not found.overload:
                        self._add(use.holder, self._ids[found], "reads", use.start)
                    if found.kind == "variable" and (use.changes or use.role == "stored"):
                        self._add(use.holder, self._ids[found], "writes", use.start)
            elif use.role == "read":
                self._add(use.holder, self._nodes.of(origin), "reads", use.start)

    def _attribute(self, use: Attribute) -> None:
        owners = self._values(use.object)
        if not owners and use.role == "read" and type(external := self._program.classes.denoted(use)) is External:
            self._reads(use, [external])
        for owner in owners:
            member = self._members.of(owner, use.name, use.on_self)
            for function in member.setters if use.role == "stored" else member.getters:
                self._add(use.scope.caller, self._ids[function.definition], "calls", use.start)
            if read := member.plain + member.binding if member.getters or use.role == "called" else member.origins:
                self._reads(use, read)

    def _call(self, call: CallSite) -> None:
        if call.kind == "partial":
            return
        values = self._program.flow.called.get(call)
        for target in self._called(call.function, self._values(call.function) if values is None else values, True):
            self._add(call.scope.caller, target, "calls", call.start)
        if call.kind == "decorator":
            named = call.function.function if type(call.function) is CallSite else call.function
            for decorator in self._called(named, self._values(named), with_init=False):
                self.found.append(Edge(decorator, self._ids[call.holder], "decorates", self._line_of(call.start)))

    def _called(self, function: Expression, values: Sequence[Value], with_init: bool) -> list[str]:
        if not values:
            external = self._program.classes.denoted(function)
            return [self._nodes.of(external)] if type(external) is External else []
        targets = []
        for value in values:
            if type(value) is Object and not value.instance:
                targets.append(self._ids[value.type.definition])
                if not with_init:
                    continue
            for callee in self._members.callees(value):
                targets.append(self._ids[callee.function.definition])
        return targets

    def _special_calls(self) -> None:
        for special_call in self._facts.special_calls:
            operands = self._values(special_call.operand)
            for operand in operands if len(operands) <= MAX_OPERANDS else ():
                if type(operand) is Object and operand.instance:
                    for method in self._members.special(operand, special_call.method):
                        target = self._ids[method.function.definition]
                        self._add(special_call.scope.caller, target, "calls", special_call.start)
