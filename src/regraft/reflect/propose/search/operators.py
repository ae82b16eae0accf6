"""Another operator, another order of operands, a bound that is off by one, a condition the other way round."""

from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node as Syntax

from regraft.asg.syntax import parts, text, walk
from regraft.reflect.propose.search.site import Mutation, Site, operand, swap

# The likeliest slip first.
_INSTEAD = {
    "<": "<= > >= !=", "<=": "< >= == >", ">": ">= < <= !=", ">=": "> <= == <", "==": "!= <= >=", "!=": "== < >",
    "+": "- *", "-": "+", "*": "+ / // **", "/": "// *", "//": "/ % *", "%": "// /", "**": "*",
    "&": "| ^", "|": "& ^", "^": "& |", "<<": ">>", ">>": "<<", "and": "or", "or": "and",
    "in": "not_in", "not in": "in", "is": "is_not ==", "is not": "is !=",
}  # fmt: skip
_ORDER_MATTERS = ("-", "/", "//", "%", "**", "<<", ">>", "+")


def mutations(site: Site) -> Iterator[Mutation]:
    yield from _operators(site)
    yield from _orders(site)
    yield from _bounds(site)
    yield from _conditions(site)


def _operators(site: Site) -> Iterator[Mutation]:
    for node in site.find("binary_operator", "boolean_operator", "comparison_operator", "augmented_assignment"):
        suffix = "=" * (node.type == "augmented_assignment")
        # `x * 1` is only a roundabout way to drop the 1.
        idle = {"*", "/", "//", "**"} if node.type == "binary_operator" and "1" in map(text, parts(node)) else set()
        for operator in node.children_by_field_name("operator") or node.children_by_field_name("operators"):
            for rank, other in enumerate(_INSTEAD.get(operator.type.removesuffix(suffix), "").split()):
                if other not in idle:
                    odds = 0.9 if rank == 0 else 0.55 - 0.03 * rank
                    yield swap(operator, other.replace("_", " ") + suffix, odds)
            if suffix:
                yield swap(operator, "=", 0.2)
    for assignment in site.find("assignment"):
        target, value = assignment.children[0], assignment.children[-1]
        if assignment.child_count == 3 and target.type != "pattern_list":
            yield swap(assignment.children[1], "+=", 0.3)
            for keep in ("max", "min"):
                yield swap(value, f"{keep}({text(target)}, {text(value)})", 0.08)
    for node in site.find("unary_operator"):
        yield swap(node, text(parts(node)[0]), 0.4)


def _orders(site: Site) -> Iterator[Mutation]:
    for node in site.find("binary_operator"):
        if node.children[1].type in _ORDER_MATTERS and len(parts(node)) == 2:
            yield _exchanged(site, parts(node)[0], parts(node)[1], 0.5, wrap=True)
    for node in site.find("argument_list", "tuple", "expression_list", "pattern_list", "subscript"):
        items = [part for part in parts(node)[node.type == "subscript" :] if "splat" not in part.type]
        items = [part.children[-1] if part.type == "keyword_argument" else part for part in items]
        for first, second in pairwise(items):
            yield _exchanged(site, first, second, 0.6 if node.type == "argument_list" else 0.4)
    for node in site.find("conditional_expression"):
        yield _exchanged(site, parts(node)[0], parts(node)[-1], 0.5)


def _exchanged(site: Site, first: Syntax, second: Syntax, odds: float, *, wrap: bool = False) -> Mutation:
    between = site.source.code[first.end_byte : second.start_byte].decode()
    spell = operand if wrap else text
    summary = f"exchange `{text(first)[:30]}` and `{text(second)[:30]}`"
    return Mutation(first.start_byte, second.end_byte, spell(second) + between + spell(first), summary, odds)


def _bounds(site: Site) -> Iterator[Mutation]:
    odds = 0.5 if site.off_by_one else 0.25
    for node in site.find("binary_operator"):
        if node.children[1].type in ("+", "-") and text(node.children[-1]) == "1":
            yield swap(node, text(node.children[0]), odds * 1.4)
        elif node.children[1].type == "+" and text(node.children[0]) == "1":
            yield swap(node, text(node.children[-1]), odds * 1.4)
    for node in site.find("identifier", "call", "binary_operator", "attribute", "subscript"):
        if (fit := _is_bound(node)) and _varies(site, node) and not text(node).endswith(("+ 1", "- 1")):
            spelled = (
                text(node) if node.type == "binary_operator" and node.children[1].type in "+-*//" else operand(node)
            )
            yield swap(node, f"{spelled} + 1", odds * fit)
            yield swap(node, f"{spelled} - 1", odds * fit)


def _is_bound(node: Syntax) -> float:
    parent = node.parent
    if not parent:
        return 0
    if parent.type == "argument_list":
        return 1 if parent.parent and text(parent.parent.children[0]) == "range" else 0.5
    if parent.type == "slice" or (parent.type == "subscript" and parent.children[0] != node):
        return 1
    is_value = parent.type in ("assignment", "return_statement") and parent.children[-1] == node
    return 0.5 if parent.type == "comparison_operator" or is_value else 0


def _varies(site: Site, node: Syntax) -> bool:
    """A named constant that is off by one is mended where it is defined. Nor is a value that is no number a bound."""
    if node.type == "identifier":
        seen = site.values.get(text(node), {"0"})
        return text(node) in site.locals and any(value.lstrip("-").isdigit() for value in seen)
    return any(text(each) in (*site.locals, "self") for each in walk(node) if each.type == "identifier")


def _is_flag(site: Site, node: Syntax) -> bool:
    """To compare True or False with None switches a branch on or off for good."""
    return bool(site.values.get(text(node), set()) & {"True", "False"})


def _conditions(site: Site) -> Iterator[Mutation]:
    for node in site.find("not_operator"):
        yield swap(node, text(parts(node)[0]), 0.6)
        if parts(node)[0].type in ("identifier", "attribute") and not _is_flag(site, parts(node)[0]):
            yield swap(node, f"{text(parts(node)[0])} is None", 0.5)
    for node in site.find("if_statement", "elif_clause", "while_statement", "conditional_expression", "if_clause"):
        condition = parts(node)[1] if node.type == "conditional_expression" else parts(node)[0]
        if condition.type in ("identifier", "attribute", "call", "subscript"):
            yield swap(condition, f"not {text(condition)}", 0.5)
            if not _is_flag(site, condition):
                yield swap(condition, f"{text(condition)} is not None", 0.5)
    for node in site.find("comparison_operator"):
        if text(node).endswith(" is None"):
            yield swap(node, f"not {operand(parts(node)[0])}", 0.4)
        elif text(node).endswith(" is not None"):
            yield swap(node, operand(parts(node)[0]), 0.4)
