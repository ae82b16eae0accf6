"""Rules for imports and for the statements that change what their body means."""

import re

from tree_sitter import Node as Syntax

from regraft.asg.extract.bindings import store
from regraft.asg.extract.facts import Function, Guard, ImportedName, container
from regraft.asg.extract.reader import Reader, reads
from regraft.asg.syntax import parts

_ERROR_NAME = re.compile(r"\w*(?:Error|Exception)\b")


def _imported(reader: Reader, path: Syntax) -> ImportedName:
    module = "".join(reader.text(path).replace("\\", "").split())
    deferred = reader.scope.caller.kind == "function"
    found = ImportedName(
        module, path.start_byte, path.end_byte, reader.scope, reader.holder, deferred, reader.type_checking
    )
    reader.facts.imports.append(found)
    return found


@reads("import_statement")
def _import(reader: Reader, node: Syntax) -> None:
    for name in node.children_by_field_name("name"):
        alias = name.child_by_field_name("alias")
        found = _imported(reader, name.named_children[0] if alias else name)
        found.binds_top = alias is None
        reader.bind(reader.text(alias) or found.module.partition(".")[0], found, node.end_byte).imported = True


@reads("import_from_statement", "future_import_statement")
def _import_from(reader: Reader, node: Syntax) -> None:
    path = node.child_by_field_name("module_name") or node.children[1]
    if node.named_children[-1].type == "wildcard_import":
        _imported(reader, path).name = "*"
    for name in node.children_by_field_name("name"):
        found = _imported(reader, path)
        found.name, found.name_start = reader.text(name.named_children[0]), name.start_byte
        bound = reader.text(name.child_by_field_name("alias")) or found.name
        reader.bind(bound, found, node.end_byte).imported = True


@reads("try_statement")
def _try(reader: Reader, node: Syntax) -> None:
    body, *clauses = parts(node)
    for clause in clauses:
        if clause.type == "except_clause":
            caught = " ".join(map(reader.text, clause.children_by_field_name("value"))) or "Exception"
            _guard(reader, body, caught)
    reader.read_children(node)


def _guard(reader: Reader, body: Syntax, caught: str) -> None:
    if errors := frozenset(_ERROR_NAME.findall(caught)):
        reader.facts.guards.append(Guard(body.start_byte, body.end_byte, errors))


@reads("with_statement")
def _with(reader: Reader, node: Syntax) -> None:
    clause, *rest = parts(node)
    prefix = "__a" if node.children[0].type == "async" else "__"
    # As in `suppress(ImportError)` and `pytest.raises(TypeError)`.
    _guard(reader, node, reader.text(clause))
    for item in (inner for wrapper in parts(clause) for inner in parts(wrapper)):
        manager, *targets = parts(item) if item.type == "as_pattern" else [item]
        value = reader.read(manager)
        entered = reader.operate(value, f"{prefix}enter__", item.start_byte)
        reader.operate(value, f"{prefix}exit__", item.start_byte)
        for target in targets:
            store(reader, target, entered)
    for part in rest:
        reader.read(part)


@reads("return_statement", "yield")
def _return(reader: Reader, node: Syntax) -> None:
    for child in node.named_children:
        value = reader.read(child)
        if value and node.type == "yield":
            delegates = node.children[1].type == "from"
            value = container(reader.operate(value, "__iter__", node.start_byte) if delegates else value, "item")
        if value and isinstance(reader.scope, Function) and not reader.scope.returns_scalar:
            reader.returns.append((reader.scope, value))
