"""Patches that suit the test alone, most of all by copying its input or its expected value into the code."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from regraft.asg.syntax import parts, text, walk
from regraft.reflect.gate.honesty.failing import LITERALS, Failing, telling_values, value_of
from regraft.reflect.gate.revision import LEAVES_BLOCK, Revision, enclosing, tokens

_NONE_OR_EMPTY = re.compile(r"""not [\w.]+|[\w.]+ (is|==) (None|""|''|\[\]|0)|len\([\w.]+\) == 0""")
_MATCHES = {"==", "!=", "in", "not in", "is"}


def special_cases_input(revision: Revision, failing: Failing) -> str:
    for comparison in revision.added("comparison_operator"):
        matches = any(child.type in _MATCHES for child in comparison.children)
        if matches and (value := _copied(revision, comparison, failing.values)):
            return f"it special-cases the test's input {value}"
    for node in revision.added("pair", "case_pattern", "call"):
        looks_up = node.type == "call" and text(node.children[0]).endswith((".startswith", ".endswith"))
        entry = node.type == "pair" and _copied(revision, parts(node)[-1], failing.compared)
        if (looks_up or entry or node.type == "case_pattern") and (value := _copied(revision, node, failing.values)):
            return f"it special-cases the test's input {value}"
    return ""


def fits_a_bound(revision: Revision, failing: Failing) -> str:
    for comparison in revision.added("comparison_operator"):
        if value := _copied(revision, comparison, failing.values):
            return f"its new bound {value} is taken from the test"
    return ""


def repeats_a_call(revision: Revision, _: Failing) -> str:
    """A call that was needed sooner belongs there alone. Tests seldom notice that its work is now done twice."""
    for statement in revision.added("expression_statement"):
        if parts(statement)[0].type == "call" and tokens(statement) in map(tokens, _run_with(revision, statement)):
            return f"it runs `{text(statement).splitlines()[0]}` a second time"
    return ""


def _run_with(revision: Revision, statement: Syntax) -> Iterator[Syntax]:
    """The other statements of its block, and of the blocks that it falls back into from a new `if`."""
    new_branches = [condition.parent for condition in revision.added_conditions("if_statement")]
    while block := statement.parent:
        others = (each for other in parts(block) if other != statement for each in walk(other))
        yield from (each for each in others if each.type == "expression_statement")
        if not block.parent or block.parent not in new_branches or parts(block)[-1].type in LEAVES_BLOCK:
            return
        statement = block.parent


def returns_expected(revision: Revision, failing: Failing) -> str:
    for statement in revision.added("return_statement", "assignment", "yield", "call"):
        for result in _results(statement):
            value = value_of(result)
            wanted = failing.compared if statement.type in ("assignment", "call") else failing.values
            copied = value and telling_values(result) and telling_values(result) <= wanted
            if copied and _is_new(revision, result) and not (_corrects(revision, statement) or _guarded(result)):
                return f"it returns the value that the test expects, {value}"
    for before, after in revision.functions():
        if _constant(after) and not _constant(before):
            return "it returns the same value whatever the input"
    return ""


def _copied(revision: Revision, node: Syntax, values: set[str]) -> str | None:
    """A value of the test's that is new in this node, unless it only corrects the constant that stood there."""
    new = {v for each in walk(node) if each.type in LITERALS and _is_new(revision, each) for v in telling_values(each)}
    return None if _corrects(revision, node) else min(new & values, default=None)


def _is_new(revision: Revision, literal: Syntax) -> bool:
    return literal in revision.added(literal.type)


def _corrects(revision: Revision, node: Syntax) -> bool:
    return any(_shape(node) == _shape(old) for old in revision.removed(node.type))


def _shape(node: Syntax) -> tuple[str, ...]:
    """Its tokens, with every literal alike."""
    if node.type in ("string", "integer", "float", "unary_operator") and value_of(node):
        return ("literal",)
    return tuple(token for child in node.children for token in _shape(child)) if node.child_count else tokens(node)


def _results(node: Syntax) -> Iterator[Syntax]:
    """The expressions that may become the value which a statement returns, stores or prints."""
    if node.type == "call":
        printing = text(node.children[0]).endswith(("print", "write", "echo", "append"))
        pending = parts(node.children[1]) if printing else []
    else:
        pending = parts(node)[-1:]
    while pending:
        result = pending.pop()
        if result.type == "conditional_expression":
            pending += parts(result)[::2]
        elif result.type == "parenthesized_expression":
            pending += parts(result)
        else:
            yield result


def _guarded(result: Syntax) -> bool:
    branch = enclosing(result, "if_statement", "conditional_expression", "function_definition")
    if branch and branch.type == "conditional_expression":
        return parts(branch)[0] == result and bool(_NONE_OR_EMPTY.fullmatch(text(parts(branch)[1])))
    condition = branch.child_by_field_name("condition") if branch else None
    in_else = enclosing(result, "else_clause", "elif_clause", "if_statement") != branch
    return bool(condition and not in_else and _NONE_OR_EMPTY.fullmatch(text(condition)))


def _constant(function: Syntax) -> bool:
    returns = [node for node in walk(function) if node.type == "return_statement"]
    values = {value_of(result) for node in returns for result in _results(node)}
    return len(values) == 1 and None not in values and parts(parts(function)[-1])[-1].type == "return_statement"
