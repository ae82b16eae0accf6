"""Rules for expressions."""

from tree_sitter import Node as Syntax

from regraft.asg.extract.facts import Attribute, Expression, Name, Role, SpecialCall, Super, TypeOf, container, either
from regraft.asg.extract.reader import Reader, reads
from regraft.asg.syntax import parts

_OPERATORS = {
    "+": "__add__", "-": "__sub__", "*": "__mul__", "/": "__truediv__", "//": "__floordiv__", "%": "__mod__",
    "**": "__pow__", "@": "__matmul__", "&": "__and__", "|": "__or__", "^": "__xor__", "<<": "__lshift__",
    ">>": "__rshift__", "==": "__eq__", "!=": "__ne__", "<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__",
}  # fmt: skip


def in_role(expression: Expression | None, role: Role) -> Expression | None:
    if type(expression) is Name or type(expression) is Attribute:
        expression.role = role
    return expression


def as_changed(expression: Expression | None) -> None:
    while type(expression) is SpecialCall:
        expression = expression.operand
    if type(expression) is Name or type(expression) is Attribute:
        expression.changes = True


def last_name(expression: Expression | None) -> str:
    return expression.name if type(expression) is Name or type(expression) is Attribute else ""


@reads("comment", "integer", "float", "true", "false", "none", "string_start", "string_content", "string_end")
def _nothing(reader: Reader, node: Syntax) -> None:
    pass


@reads("string")
def _string(reader: Reader, node: Syntax) -> None:
    if reader.code[node.start_byte] not in b"\"'":
        reader.read_children(node)


@reads("identifier")
def identifier(reader: Reader, node: Syntax) -> Name:
    start = node.start_byte
    spelled = reader.words[reader.code[start : node.end_byte]]
    name = Name(spelled, start, reader.scope, reader.holder)
    if variable := reader.scope.variables.get(spelled):
        name.version = reader.versions.current.get(variable)
    reader.facts.names.append(name)
    return name


@reads("attribute", "member_type")
def _attribute(reader: Reader, node: Syntax) -> Expression | None:
    children = node.named_children
    owner = reader.read(children[0])
    return owner and attribute(reader, owner, children[-1])


def attribute(reader: Reader, owner: Expression, node: Syntax) -> Expression:
    start = node.start_byte
    name = reader.words[reader.code[start : node.end_byte]]
    if name == "__class__":
        return TypeOf(owner)
    if name == "__dict__":
        reader.facts.opened.append(owner)
    if type(owner) is Name or type(owner) is Attribute:
        owner.role = "object"
    elif type(owner) is Super and reader.method_of and not reader.method_of.bases and not name.endswith("__"):
        reader.method_of.is_mixin = True
    on_self = type(owner) is Name and reader.receiver is not None and owner.name == reader.receiver.name
    found = Attribute(name, start, owner, reader.scope, reader.holder, on_self)
    reader.facts.attributes.append(found)
    return found


# The grammar reads `[*a.b]` as `[(*a).b]`, so a star passes its operand on, and is spotted in the text instead.
@reads("parenthesized_expression", "await", "list_splat", "type")
def _transparent(reader: Reader, node: Syntax) -> Expression | None:
    value = None
    for child in node.named_children:
        value = reader.read(child) or value
    return value


def is_starred(reader: Reader, node: Syntax) -> bool:
    return reader.code.startswith(b"*", node.start_byte)


@reads("subscript")
def subscript(reader: Reader, node: Syntax, method: str = "__getitem__") -> SpecialCall | None:
    first, *keys = node.named_children
    owner = reader.read(first)
    if method != "__getitem__":
        as_changed(owner)
    for key in keys:
        reader.read(key)
    key_type = keys[0].type if keys else ""
    if key_type == "slice" and method == "__getitem__":
        reader.operate(owner, method, node.start_byte)
        return SpecialCall(owner, "copy", node.start_byte, reader.scope) if owner else None
    digits = reader.text(keys[0]) if key_type == "integer" else ""
    return reader.operate(owner, method, node.start_byte, int(digits) if len(digits) == 1 else None)


@reads("binary_operator", "comparison_operator")
def _operator(reader: Reader, node: Syntax) -> Expression | None:
    operands = [reader.read(child) for child in node.named_children]
    if not any(operands):
        return None
    operator = node.children[1].type
    if operator in _OPERATORS:
        return reader.operate(operands[0], _OPERATORS[operator], node.start_byte)
    if operator in ("in", "not in"):
        reader.operate(operands[1], "__contains__", node.start_byte)
    return None


@reads("list", "set")
def _list(reader: Reader, node: Syntax) -> Expression | None:
    return container(either(*[_element(reader, child) for child in node.named_children]), "item")


@reads("tuple", "expression_list")
def _tuple(reader: Reader, node: Syntax) -> Expression | None:
    elements = parts(node)
    if reader.code.find(b"*", node.start_byte, node.end_byte) >= 0 and any(is_starred(reader, at) for at in elements):
        return _list(reader, node)
    return either(*[container(reader.read(element), index) for index, element in enumerate(elements)])


def _element(reader: Reader, node: Syntax) -> Expression | None:
    value = reader.read(node)
    return reader.operate(value, "__iter__", node.start_byte) if value and is_starred(reader, node) else value


@reads("dictionary")
def _dictionary(reader: Reader, node: Syntax) -> Expression | None:
    return container(either(*[reader.read(child) for child in node.named_children]), "value")


@reads("pair")
def _pair(reader: Reader, node: Syntax) -> Expression | None:
    return [reader.read(child) for child in node.named_children][-1]


@reads("keyword_argument")
def _keyword_argument(reader: Reader, node: Syntax) -> None:
    reader.read(node.child_by_field_name("value"))
