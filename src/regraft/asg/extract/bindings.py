"""Rules for what binds a name: assignments, loops, comprehensions and patterns."""

from tree_sitter import Node as Syntax

from regraft.asg.extract.annotations import annotated
from regraft.asg.extract.expressions import as_changed, attribute, identifier, in_role, is_starred, subscript
from regraft.asg.extract.facts import (
    Attribute,
    Class,
    Definition,
    Expression,
    Name,
    SpecialCall,
    Variable,
    container,
    either,
)
from regraft.asg.extract.reader import Reader, reads
from regraft.asg.syntax import COMPREHENSIONS, UNPACKINGS, parts, walk


def store(reader: Reader, target: Syntax, value: Expression | None, statement: Syntax | None = None) -> None:
    """Bind a target. Outside functions, a name that an assignment `statement` binds first becomes a node."""
    kind = target.type
    if kind == "identifier":
        _store_name(reader, target, value, statement)
    elif kind == "attribute":
        _store_attribute(reader, target, value, statement or target)
    elif kind == "subscript":
        _store_item(reader, target, value)
    elif kind in UNPACKINGS:
        _unpack(reader, target, value, statement)
    else:
        reader.read(target)


def _store_name(reader: Reader, target: Syntax, value: Expression | None, statement: Syntax | None) -> None:
    variable = reader.bind(reader.word(target), value, (statement or target).end_byte)
    if statement and reader.scope.kind in ("module", "class") and not (variable.definitions or variable.imported):
        variable.definitions = (reader.define("variable", variable.name, statement, reader.scope.definition),)
    elif variable.definitions or variable is reader.facts.module.variables.get(variable.name):
        identifier(reader, target).role = "stored"


def _store_attribute(reader: Reader, target: Syntax, value: Expression | None, statement: Syntax) -> None:
    stored = in_role(reader.read(target), "stored")
    if type(stored) is not Attribute or reader.method_of is None or not stored.on_self:
        reader.facts.loose_attributes.add(reader.text(target.named_children[-1]))
    else:
        field = reader.method_of.fields.get(stored.name)
        if field is None:
            field = reader.method_of.fields[stored.name] = Variable(stored.name, [], stored.start, is_field=True)
            field.definitions = (_field_definition(reader.method_of, stored.name, statement),)
        field.values.append(value)
    if type(stored) is Attribute:
        reader.assign(stored, value)


def _field_definition(owner: Class, name: str, statement: Syntax) -> Definition:
    qualname = f"{owner.definition.qualname}.{name}"
    return Definition("variable", qualname, statement.start_byte, statement.end_byte, owner.definition, instance=True)


def _store_item(reader: Reader, target: Syntax, value: Expression | None) -> None:
    special_call = subscript(reader, target, "__setitem__")
    if special_call and isinstance(special_call.operand, Name | Attribute):
        reader.assign(special_call.operand, container(value, "value"))
        if reader.text(target).startswith("sys.modules["):
            reader.facts.dynamic = True


def _unpack(reader: Reader, target: Syntax, value: Expression | None, statement: Syntax | None) -> None:
    elements = parts(target)
    if target.type in ("as_pattern_target", "parenthesized_expression"):
        for element in elements:
            store(reader, element, value, statement)
        return
    for index, element in enumerate(elements):
        value = None if is_starred(reader, element) else value
        item = SpecialCall(value, "__iter__", target.start_byte, reader.scope, index) if value else None
        store(reader, element, item, statement)


@reads("assignment")
def _assignment(reader: Reader, node: Syntax) -> None:
    children = node.children
    is_plain = len(children) == 3 and children[2].type not in ("assignment", "type")
    if is_plain and reader.scope.kind == "function":
        store(reader, children[0], reader.read(children[2]), node)
        return
    holder, first_new = reader.holder, len(reader.facts.definitions)
    targets, right = (children[:1], children[2]) if is_plain else _chain(node)
    # The node comes first, so that it holds what its value reads.
    if reader.scope.kind in ("module", "class") and targets[0].type == "identifier":
        _declare(reader, targets[0], node, right)
        reader.holder = (reader.facts.definitions[first_new:] or [holder])[0]
    value = reader.read(right)
    annotation = None if is_plain else annotated(reader, node.child_by_field_name("type"))
    if annotation:
        value = either(annotation, value)
    for index, target in enumerate(targets):
        if index == 0 and reader.holder is not holder:
            reader.bind(reader.word(target), value, node.end_byte).definitions = (reader.holder,)
        else:
            store(reader, target, value, node)
    reader.holder = holder
    if annotation:
        _annotate(reader, targets[0], annotation)


def _chain(assignment: Syntax) -> tuple[list[Syntax], Syntax | None]:
    """The targets and the value of `a = b = value`."""
    targets = []
    right: Syntax | None = assignment
    while right is not None and right.type == "assignment":
        targets += right.named_children[:1]
        right = right.child_by_field_name("right")
    return targets, right


def _annotate(reader: Reader, target: Syntax, annotation: Expression) -> None:
    owner, _, name = reader.text(target).rpartition(".")
    is_field = reader.method_of and reader.receiver and owner == reader.receiver.name
    variables = reader.method_of.fields if reader.method_of and is_field else {} if owner else reader.scope.variables
    if variable := variables.get(name):
        variable.annotation = annotation
        reader.assign(variable, annotation)


def _declare(reader: Reader, target: Syntax, statement: Syntax, value: Syntax | None) -> None:
    name = reader.text(target)
    known = reader.scope.variables.get(name)
    if known is None or not (known.definitions or known.imported):
        reader.define("variable", name, statement, reader.scope.definition)
    if name == "__all__" and value and reader.scope.kind == "module":
        reader.facts.exports = [] if known is None else reader.facts.exports
        _export(reader, value)
    elif name == "__slots__" and value:
        strings = (part for part in walk(value) if part.type == "string_content")
        reader.facts.loose_attributes.update(map(reader.text, strings))


def _export(reader: Reader, listed: Syntax) -> None:
    elements = parts(listed) if listed.type in ("list", "tuple", "expression_list") else [listed]
    contents = [element.named_children[1] for element in elements if element.type == "string"]
    names = [identifier(reader, content).name for content in contents if reader.text(content).isidentifier()]
    exports = reader.facts.exports
    reader.facts.exports = [*exports, *names] if exports is not None and len(names) == len(elements) else None


@reads("augmented_assignment")
def _augmented_assignment(reader: Reader, node: Syntax) -> None:
    target, *_, right = node.named_children
    current = reader.read(target)
    reader.read(right)
    as_changed(current)
    if type(current) is Name:
        reader.bind(current.name, current, node.end_byte)
        if current.name == "__all__":
            _export(reader, right)


@reads("named_expression")
def _walrus(reader: Reader, node: Syntax) -> Expression | None:
    value = reader.read(node.child_by_field_name("value"))
    scope = reader.scope
    while scope.kind == "comprehension" and scope.parent:
        scope = scope.parent
    reader.bind(reader.text(node.child_by_field_name("name")), value, node.end_byte, scope)
    return value


@reads("delete_statement")
def _delete(reader: Reader, node: Syntax) -> None:
    for listed in parts(node):
        for target in parts(listed) if listed.type == "expression_list" else [listed]:
            if target.type == "subscript":
                subscript(reader, target, "__delitem__")
            else:
                reader.read(target)


@reads(*COMPREHENSIONS)
def _comprehension(reader: Reader, node: Syntax) -> Expression | None:
    body, *clauses = parts(node)
    outer = reader.scope
    for clause in clauses:
        if clause.type != "for_in_clause":
            reader.read(clause)
            continue
        target, *iterables = parts(clause)
        item = reader.operate(either(*[reader.read(part) for part in iterables]), "__iter__", clause.start_byte)
        # Only the first iterable is evaluated outside.
        if reader.scope is outer:
            reader.enter("comprehension")
            reader.scopes[node] = reader.scope
        store(reader, target, item)
    value = container(reader.read(body), "value" if body.type == "pair" else "item")
    reader.scope = outer
    return value


@reads("as_pattern")
def _as_pattern(reader: Reader, node: Syntax) -> None:
    """`except Error as name`, or `case pattern as name`."""
    first, *_, target = node.named_children
    store(reader, target, annotated(reader, first) if first.type in ("identifier", "attribute") else reader.read(first))


@reads("dotted_name")
def _capture_or_constant(reader: Reader, node: Syntax) -> None:
    if node.named_child_count == 1:
        store(reader, node.named_children[0], None)
    else:
        _dotted(reader, node)


def _dotted(reader: Reader, node: Syntax) -> None:
    first, *rest = parts(node)
    value = reader.read(first)
    for part in rest:
        value = value and attribute(reader, value, part)


@reads("class_pattern", "keyword_pattern")
def _class_pattern(reader: Reader, node: Syntax) -> None:
    first, *rest = node.named_children
    if first.type == "dotted_name":
        _dotted(reader, first)
    for part in rest:
        reader.read(part)


@reads("splat_pattern")
def _splat_pattern(reader: Reader, node: Syntax) -> None:
    for name in parts(node):
        store(reader, name, None)


@reads("global_statement", "nonlocal_statement")
def _global_or_nonlocal(reader: Reader, node: Syntax) -> None:
    around, scope = [], reader.scope.parent
    while scope is not None:
        around += [scope] if scope.kind == "function" and node.type == "nonlocal_statement" else []
        scope = scope.parent
    for name in map(reader.text, parts(node)):
        owner = next((scope for scope in around if name in scope.variables), [*around, reader.facts.module][0])
        variable = reader.scope.variables[name] = owner.variables.setdefault(name, Variable(name, []))
        # Another function may now rebind it at any time.
        variable.is_local = False
        reader.versions.current.pop(variable, None)
