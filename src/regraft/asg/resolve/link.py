"""Turn each use of a name into references and edges."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from regraft.asg.extract.facts import (
    Attribute,
    Call,
    Class,
    Definition,
    Expression,
    Facts,
    Function,
    Import,
    Name,
    Operation,
    Variable,
)
from regraft.asg.resolve.certainty import Certainty
from regraft.asg.resolve.classes import Classes
from regraft.asg.resolve.flow import Flow
from regraft.asg.resolve.layout import External, Layout, Missing, Module
from regraft.asg.resolve.names import Names, Origin
from regraft.asg.resolve.nodes import Nodes
from regraft.asg.resolve.values import Bound, Object, Parent, Value
from regraft.asg.schema import Edge, EdgeKind, Node, Reference
from regraft.asg.source import Source


class Program:
    """All files, resolved against each other."""

    def __init__(
        self, facts: Mapping[str, Facts], sources: Mapping[str, Source], opaque: Collection[str], package: str
    ) -> None:
        files = list(facts.values())
        self.layout = Layout(facts, opaque, package)
        self.names = Names(self.layout)
        self.classes = Classes(self.names, (defined for found in files for defined in found.classes))
        self.flow = Flow(self.names, self.classes, files)
        self.certainty = Certainty(self.names, self.classes, files)
        self.nodes = Nodes(self.layout, facts, sources)
        self._classes = {self.nodes.ids[defined.definition]: defined for found in files for defined in found.classes}
        self.edges: list[Edge] = []
        self.references: dict[str, list[Reference]] = {}
        for file, found in facts.items():
            linked = _FileLinks(self, found, sources[file])
            self.edges += sorted(linked.edges)
            self.references[file] = sorted(linked.references, key=lambda reference: reference.start_byte)

    def members(self, node: Node) -> dict[str, Node]:
        found: dict[str, Sequence[Origin]] = {}
        if node.kind == "module":
            module = self.layout.by_file[node.file]
            found = {name: self.names.member(module, name) for name in self.names.listed(module)}
        elif defined := self._classes.get(node.id):
            bases = [base for base in self.classes.order(defined) if type(base) is Class]
            names = sorted({name for base in bases for name in (*base.variables, *base.fields)})
            found = {name: self.classes.lookup(defined, name, True, True) for name in names}
        ids = {name: self.nodes.existing(origins) for name, origins in found.items()}
        return {name: self.nodes.by_id[id] for name, id in ids.items() if id}


class _FileLinks:
    def __init__(self, program: Program, facts: Facts, source: Source) -> None:
        self._names, self._classes, self._flow = program.names, program.classes, program.flow
        self._certainty, self._nodes, self._ids = program.certainty, program.nodes, program.nodes.ids
        self._facts, self._source = facts, source
        self._module = program.layout.by_file[source.path]
        self.edges: set[Edge] = set()
        self.references: set[Reference] = set()
        self._structure()
        for imported in facts.imports:
            self._import(imported)
        for name in facts.names:
            if name.variable is None or name.variable.definitions or name.variable.imported:
                self._name(name)
        for attribute in facts.attributes:
            self._attribute(attribute)
        for call in facts.calls:
            self._call(call)
        for operation in facts.operations:
            self._operation(operation)

    def _edge(self, source: Definition, targets: Iterable[str], kind: EdgeKind, at: int) -> None:
        for target in targets:
            self.edges.add(Edge(self._ids[source], target, kind, self._source.line_of(at)))

    def _refer(
        self,
        kind: Literal["name", "attribute", "module", "imported", "keyword"],
        name: str,
        start: int,
        holder: Definition,
        owner: str | None,
        target: str | None,
        end: int = 0,
    ) -> None:
        if target is not None or not self._certainty.is_expected(self._facts, kind, start):
            line, end = self._source.line_of(start), end or start + len(name.encode())
            self.references.add(
                Reference(kind, name, self._source.path, line, start, end, self._ids[holder], owner, target)
            )

    def _targets(self, origins: Iterable[Origin]) -> list[str]:
        return [id for origin in origins for id in self._nodes.of(origin)]

    def _owner(self, value: Value | External | None) -> str | None:
        if isinstance(value, Object | Parent):
            return self._ids[value.type.definition]
        return self._nodes.of(value)[0] if isinstance(value, Module | External) else None

    def _structure(self) -> None:
        for found in self._facts.definitions:
            if found.parent:
                self._edge(found.parent, [self._ids[found]], "contains", found.start)
        for defined in self._facts.classes:
            for written, base in zip(defined.bases, self._classes.bases(defined), strict=True):
                if base and isinstance(written, Name | Attribute):
                    targets = [self._ids[base.definition]] if isinstance(base, Class) else self._nodes.of(base)
                    self._edge(defined.definition, targets, "inherits", written.start)
        for call in self._facts.calls:
            if call.kind == "decorator":
                named = call.function.function if type(call.function) is Call else call.function
                line = self._source.line_of(call.start)
                self.edges.update(
                    Edge(id, self._ids[call.holder], "decorates", line) for id in self._called(named, False)
                )

    def _import(self, imported: Import) -> None:
        found, name = self._names.found[imported], imported.name
        if isinstance(found, Missing):
            self._refer(
                "module", imported.module, imported.start, imported.holder, self._owner(found.owner), None, imported.end
            )
            return
        target = owner = self._nodes.of(found)[0]
        self._refer("module", imported.module, imported.start, imported.holder, None, owner, imported.end)
        if name and name != "*":
            origins = self._names.of_import(imported)
            if targets := self._targets(origins):
                self._refer("imported", name, imported.name_start, imported.holder, owner, targets[0])
            elif isinstance(found, Module) and self._certainty.lacks(found, name):
                self._refer("imported", name, imported.name_start, imported.holder, owner, None)
            if isinstance(found, Module) and found.children.get(name) in origins:
                target = self._nodes.of(found.children[name])[0]
        module, line = self._ids[self._facts.module.definition], self._source.line_of(imported.start)
        if target != module:
            self.edges.add(Edge(module, target, "imports", line, imported.deferred, imported.type_checking))

    def _name(self, name: Name) -> None:
        origins = self._names.of_name(name)
        if targets := self._targets(origins):
            self._refer("name", name.name, name.start, name.holder, None, targets[0])
            self._reads(name, targets)
        elif name.variable is None and self._certainty.is_unbound(self._module, name.name):
            self._refer("name", name.name, name.start, name.holder, None, None)

    def _reads(self, use: Name | Attribute, targets: list[str]) -> None:
        """A call, a base and a decorator have edges of their own, and `a` in `a.b` counts only if it is data."""
        if use.role != "stored":
            kinds = {"read": None, "object": ("variable", "class")}.get(use.role, ("variable",))
            read = [id for id in targets if kinds is None or self._nodes.by_id[id].kind in kinds]
            self._edge(use.holder, read, "reads", use.start)

    def _attribute(self, use: Attribute) -> None:
        owners = self._flow.values(use.object)
        if not owners:
            if type(external := self._classes.denoted(use)) is External:
                targets = self._nodes.of(external)
                self._refer(
                    "attribute",
                    use.name,
                    use.start,
                    use.holder,
                    self._owner(self._classes.denoted(use.object)),
                    targets[0],
                )  # type: ignore[arg-type]
                self._reads(use, targets)
            return
        nearest: dict[str, Value] = {}
        for owner in owners:
            origins = self._flow.variables(owner, use.name)
            self._reads(
                use, self._targets([origin for origin in origins if not self._access_property(use, owner, origin)])
            )
            if own := self._targets(self._own(owner, use)):
                nearest.setdefault(own[0], owner)
        if len(nearest) == 1:
            [(target, owner)] = nearest.items()
            if use.role != "stored" or not _defines(self._own(owner, use), use):
                self._refer("attribute", use.name, use.start, use.holder, self._owner(owner), target)
        elif not nearest and use.role != "stored":
            sure = self._certainty.sure(use.object)
            if self._certainty.lacks(sure, use.name):
                self._refer("attribute", use.name, use.start, use.holder, self._owner(sure), None)

    def _own(self, owner: Value, use: Attribute) -> Sequence[Origin]:
        """What the attribute is if no subclass overrides it."""
        if type(owner) is Object:
            return self._classes.lookup(owner.type, use.name, True, owner.instance)
        if type(owner) is Parent:
            return self._classes.lookup_after(owner.type, use.name, True)
        return self._flow.variables(owner, use.name)

    def _access_property(self, use: Attribute, owner: Value, origin: Origin) -> bool:
        """Add the call that using a property makes, and tell whether it is one."""
        if type(origin) is not Variable or not (type(owner) is Parent or (type(owner) is Object and owner.instance)):
            return False
        functions = [
            value for value in origin.values if type(value) is Function and value.flavor in ("property", "setter")
        ]
        wanted = "setter" if use.role == "stored" else "property"
        called = [self._ids[function.definition] for function in functions if function.flavor == wanted]
        self._edge(use.scope.caller, called[:1], "calls", use.start)
        return bool(functions)

    def _called(self, function: Expression, with_methods: bool = True) -> list[str]:
        values = self._flow.values(function)
        if not values:
            external = self._classes.denoted(function)
            return self._nodes.of(external) if type(external) is External else []
        definitions = []
        for value in values:
            is_class = type(value) is Object and not value.instance
            definitions += [value.type.definition] if is_class else []  # type: ignore[union-attr]
            if with_methods or not is_class:
                definitions += [callee.function.definition for callee in self._flow.callees(value)]
        return [self._ids[found] for found in definitions]

    def _call(self, call: Call) -> None:
        if call.kind != "partial":
            self._edge(call.scope.caller, self._called(call.function), "calls", call.start)
        if call.keywords:
            self._keywords(call)

    def _keywords(self, call: Call) -> None:
        sure = self._certainty.callee(call)
        callees: list[Bound] = [
            found for value in self._flow.values(call.function) for found in self._flow.callees(value)
        ]
        function = sure or (callees[0].function if len(callees) == 1 else None)
        for keyword in call.keywords if function else ():
            assert function
            id = self._ids[function.definition]
            if keyword.name in function.keywords:
                self._refer("keyword", keyword.name, keyword.start, call.holder, id, id)
            elif sure and not function.any_keyword:
                self._refer("keyword", keyword.name, keyword.start, call.holder, id, None)

    def _operation(self, operation: Operation) -> None:
        for value in self._flow.values(operation.operand):
            if type(value) is Object and value.instance:
                called = [
                    self._ids[method.function.definition] for method in self._flow.methods(value, operation.method)
                ]
                self._edge(operation.scope.caller, called, "calls", operation.start)


def _defines(origins: Sequence[Origin], use: Attribute) -> bool:
    return type(origins[0]) is Variable and origins[0].bound_at == use.start
