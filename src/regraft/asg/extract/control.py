"""Rules for blocks, branches and loops, which decide what a local variable is at each place."""

from tree_sitter import Node as Syntax

from regraft.asg.extract.bindings import store
from regraft.asg.extract.facts import Container, Either, Expression, Name, Typed, Variable, either
from regraft.asg.extract.reader import Reader, reads
from regraft.asg.syntax import parts


@reads("block")
def _block(reader: Reader, node: Syntax) -> None:
    mark = reader.versions.mark()
    reader.read_children(node)
    reader.versions.leave_block(mark)


@reads("for_statement", "while_statement")
def _loop(reader: Reader, node: Syntax) -> None:
    children = parts(node)
    item = (
        reader.operate(reader.read(children[1]), "__iter__", node.start_byte) if node.type == "for_statement" else None
    )
    mark, before, first_use = reader.versions.mark(), dict(reader.versions.current), len(reader.facts.names)
    if node.type == "for_statement":
        store(reader, children[0], item)
        children = children[2:]
    for child in children:
        reader.read(child)
    reader.versions.leave_loop(mark, before, reader.facts.names[first_use:])


@reads("if_statement", "elif_clause")
def _if(reader: Reader, node: Syntax) -> None:
    condition, *branches = node.named_children
    spelled, outer = reader.text(condition), reader.type_checking
    narrowed = _read_condition(reader, condition)
    for branch in branches:
        is_body = branch.type == "block"
        if spelled.endswith("TYPE_CHECKING") and " or " not in spelled:
            reader.type_checking = outer or is_body != spelled.startswith("not ")
        _read_narrowed(reader, branch, narrowed if is_body else {})
    reader.type_checking = outer


@reads("boolean_operator")
def _boolean(reader: Reader, node: Syntax) -> Expression | None:
    left, *_, right = node.named_children
    if node.children[1].type == "or":
        return either(reader.read(left), reader.read(right))
    return _read_narrowed(reader, right, _read_condition(reader, left))


@reads("conditional_expression")
def _conditional(reader: Reader, node: Syntax) -> Expression | None:
    chosen, condition, *other = parts(node)
    return either(_read_narrowed(reader, chosen, _read_condition(reader, condition)), *map(reader.read, other))


def _read_narrowed(reader: Reader, node: Syntax, narrowed: dict[Variable, Variable]) -> Expression | None:
    if not narrowed:
        return reader.read(node)
    before = reader.versions.narrow(narrowed)
    value = reader.read(node)
    reader.versions.widen(narrowed, before)
    return value


def _read_condition(reader: Reader, node: Syntax) -> dict[Variable, Variable]:
    """Returns the versions that local variables have if the condition holds."""
    if reader.code.find(b"isinstance(", node.start_byte, node.end_byte) < 0:
        reader.read(node)
        return {}
    if node.type == "parenthesized_expression":
        return _read_condition(reader, parts(node)[0])
    if node.type == "boolean_operator" and node.children[1].type == "and":
        left, *_, right = node.named_children
        narrowed = _read_condition(reader, left)
        before = reader.versions.narrow(narrowed)
        more = _read_condition(reader, right)
        reader.versions.widen(narrowed, before)
        return narrowed | more
    reader.read(node)
    if node.type != "call" or not reader.text(node).startswith("isinstance("):
        return {}
    return _narrowed_by(reader, reader.facts.calls[-1].arguments) if reader.facts.calls else {}


def _narrowed_by(reader: Reader, arguments: list[Expression | None]) -> dict[Variable, Variable]:
    subject, types = arguments if len(arguments) == 2 else (None, None)
    variable = reader.scope.variables.get(subject.name) if type(subject) is Name else None
    if variable is None or variable.imported or reader.scope.kind != "function":
        return {}
    options = types.options if type(types) is Either else [types] if types else []
    value = either(*[Typed(option.content if type(option) is Container else option) for option in options])
    version = Variable(variable.name, [value])
    reader.assign(version, value)
    return {variable: version}
