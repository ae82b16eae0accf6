"""The places where one file spells a name, and what each reaches."""

from collections.abc import Iterator

from regraft.asg.extract.facts import Attribute, CallSite, Definition, ImportedName, Variable
from regraft.asg.resolve.layout import External, Missing, Module
from regraft.asg.resolve.program import Program
from regraft.asg.resolve.values import Object, Parent
from regraft.asg.schema import PatchTarget, Reference, ReferenceKind


class References:
    def __init__(self, program: Program, file: str) -> None:
        self._program, self._facts, self._source = program, program.facts[file], program.sources[file]
        self._names, self._nodes, self._certainty = program.names, program.nodes, program.certainty

    def all(self) -> list[Reference]:
        return _in_order({*self._resolved(), *self.dangling()})

    def dangling(self) -> list[Reference]:
        found = {*self._missing_imports(), *self._missing_names(), *self._missing_keywords()}
        return _in_order(
            {use for use in found if not self._certainty.is_expected(self._facts, use.kind, use.start_byte)}
        )

    def patch_targets(self) -> Iterator[PatchTarget]:
        for use, start in self._facts.patched:
            end = use.start + len(use.name.encode())
            if start < use.start:
                paths = [self._source.code[start:end].decode()]
            else:
                owners = self._program.flow.values(use.object)
                paths = [f"{self._id(owner)}.{use.name}" for owner in owners if isinstance(owner, Module)]
            for path in paths:
                yield PatchTarget(path, self._source.path, start, end)

    def _at(
        self,
        kind: ReferenceKind,
        name: str,
        start: int,
        holder: Definition,
        owner: object,
        target: str | None,
        end: int = 0,
    ) -> Reference:
        line, end = self._source.line_of(start), end or start + len(name.encode())
        return Reference(
            kind, name, self._source.path, line, start, end, self._nodes.ids[holder], self._id(owner), target
        )

    def _id(self, owner: object) -> str | None:
        if isinstance(owner, Object | Parent):
            owner = owner.type.definition
        if isinstance(owner, Module | External):
            return self._nodes.existing([owner])
        return self._nodes.ids[owner] if isinstance(owner, Definition) else None

    def _missing_imports(self) -> Iterator[Reference]:
        for use in self._facts.imports:
            found = self._names.found[use]
            if isinstance(found, Missing):
                yield self._at("module", use.module, use.start, use.holder, found.owner, None, use.end)
            elif use.name and use.name != "*" and isinstance(found, Module) and self._certainty.lacks(found, use.name):
                yield self._at("imported", use.name, use.name_start, use.holder, found, None)

    def _missing_names(self) -> Iterator[Reference]:
        module = self._program.layout.by_file[self._source.path]
        for name in self._facts.names:
            if (
                name.variable is None
                and not self._names.of_name(name)
                and self._certainty.is_unbound(module, name.name)
            ):
                yield self._at("name", name.name, name.start, name.holder, None, None)
        for use in self._facts.attributes:
            if use.role != "stored" and (owner := self._certainty.missing_from(use)):
                yield self._at("attribute", use.name, use.start, use.holder, owner, None)

    def _missing_keywords(self) -> Iterator[Reference]:
        for call in self._facts.calls:
            if call.keywords and (function := self._certainty.callee(call)) and not function.any_keyword:
                for keyword in call.keywords:
                    if keyword.name not in function.keywords:
                        yield self._at("keyword", keyword.name, keyword.start, call.holder, function.definition, None)

    def _resolved(self) -> Iterator[Reference]:
        for imported in self._facts.imports:
            yield from self._import(imported)
        for name in self._facts.names:
            if target := self._nodes.existing(self._names.of_name(name)):
                yield self._at("name", name.name, name.start, name.holder, None, target)
        for attribute in self._facts.attributes:
            yield from self._attribute(attribute)
        for call in self._facts.calls:
            yield from self._keywords(call)

    def _import(self, use: ImportedName) -> Iterator[Reference]:
        found = self._names.found[use]
        if isinstance(found, Missing):
            return
        yield self._at("module", use.module, use.start, use.holder, None, self._id(found), use.end)
        if use.name and use.name != "*" and (target := self._nodes.existing(self._names.of_import(use))):
            yield self._at("imported", use.name, use.name_start, use.holder, found, target)

    def _attribute(self, use: Attribute) -> Iterator[Reference]:
        """Only an attribute that can be but one definition, overrides aside."""
        targets: dict[str, object] = {}
        for owner in self._program.flow.values(use.object):
            origins = self._program.members.own(owner, use.name)
            if origins and type(origins[0]) is Variable and origins[0].is_field and self._defines(use, origins[0]):
                return
            if target := self._nodes.existing(origins):
                targets.setdefault(target, owner)
        if not targets and type(external := self._program.classes.denoted(use)) is External:
            targets = {id: self._program.classes.denoted(use.object) for id in [self._id(external)] if id}
        if len(targets) == 1:
            [(target, holder)] = targets.items()
            yield self._at("attribute", use.name, use.start, use.holder, holder, target)

    def _defines(self, use: Attribute, field: Variable) -> bool:
        return use.role == "stored" and field.bound_at == use.start

    def _keywords(self, call: CallSite) -> Iterator[Reference]:
        if not call.keywords:
            return
        values = self._program.flow.values(call.function)
        functions = {callee.function for value in values for callee in self._program.members.callees(value)}
        for function in functions if len(functions) == 1 else ():
            id = self._nodes.ids[function.definition]
            for keyword in call.keywords:
                if keyword.name in function.keywords:
                    yield self._at("keyword", keyword.name, keyword.start, call.holder, function.definition, id)


def _in_order(references: set[Reference]) -> list[Reference]:
    return sorted(references, key=lambda found: (found.start_byte, found.kind, found.target or ""))
