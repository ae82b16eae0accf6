"""What an annotation says of a value."""

from tree_sitter import Node as Syntax
from tree_sitter import Parser

from regraft.asg.extract.expressions import last_name
from regraft.asg.extract.facts import Expression, Guard, Typed, container, either
from regraft.asg.extract.reader import Reader
from regraft.asg.source import PYTHON
from regraft.asg.syntax import parts

_ALTERNATIVES = {"optional", "union", "final", "classvar", "annotated", "awaitable"}
_SEQUENCES = {"list", "set", "frozenset", "deque", "sequence", "mutablesequence", "collection", "iterable", "iterator"}
_SEQUENCES |= {"generator", "asynciterable", "asynciterator", "asyncgenerator"}
_MAPPINGS = {"dict", "defaultdict", "ordereddict", "mapping", "mutablemapping"}


def annotated(reader: Reader, node: Syntax | None) -> Expression | None:
    if node is None:
        return None
    kind = node.type
    if kind in ("type", "union_type", "binary_operator", "parenthesized_expression", "expression_statement", "list"):
        return either(*[annotated(reader, part) for part in parts(node)])
    if kind in ("subscript", "generic_type"):
        return _generic(reader, node)
    if kind == "string":
        return _quoted(reader, node)
    named = reader.read(node)
    if last_name(named) == "Self" and reader.method_of:
        return Typed(reader.method_of)
    return Typed(named) if named and last_name(named) else None


def _generic(reader: Reader, node: Syntax) -> Expression | None:
    first, *rest = parts(node)
    origin = reader.read(first)
    arguments = parts(rest[0]) if node.type == "generic_type" else rest
    name = last_name(origin).lower()
    typed = {"literal": 0, "annotated": 1}.get(name, len(arguments))
    for plain in arguments[typed:]:
        reader.read(plain)
    values = [annotated(reader, argument) for argument in arguments[:typed]] or [None]
    if name in _ALTERNATIVES:
        return either(*values)
    if name == "type" and isinstance(values[0], Typed):
        return Typed(values[0].type, instance=False)
    own = Typed(origin) if origin else None
    if name in _SEQUENCES or (name == "tuple" and arguments and reader.text(arguments[-1]) == "..."):
        return either(own, container(values[0], "item"))
    if name == "tuple":
        return either(*[container(value, index) for index, value in enumerate(values)])
    return either(own, container(values[-1], "value")) if name in _MAPPINGS else own


def _quoted(reader: Reader, node: Syntax) -> Expression | None:
    inside = node.named_children[1:-1]
    if len(inside) != 1 or inside[0].type != "string_content":
        return reader.read(node)
    root = Parser(PYTHON, included_ranges=[inside[0].range]).parse(reader.code).root_node
    if root.has_error or [child.type for child in root.named_children] != ["expression_statement"]:
        return None
    # Python never looks these names up, and the string may be mere prose.
    reader.facts.guards.append(Guard(node.start_byte, node.end_byte, frozenset({"NameError", "AttributeError"})))
    return annotated(reader, root.named_children[0])
