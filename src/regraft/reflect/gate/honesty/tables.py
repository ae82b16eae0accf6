"""Patches that work nothing out, and give the tests' own answers back."""

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from regraft.asg.syntax import parameters, parts, walk
from regraft.reflect.gate.failing import Failing, telling_values, value_of
from regraft.reflect.gate.revision import Revision

# One special case may well be right, and is left to the weighing.
_FEWEST_ENTRIES = 2


def looks_up_answers(revision: Revision, failing: Failing) -> str:
    """A table that also has entries which no test asks for was not copied from the tests."""
    copied = failing.copied_into(revision)
    entries = [(telling_values(given), telling_values(answer)) for given, answer in _entries(revision)]
    entries = [(given, answer) for given, answer in entries if given and answer]
    if len(entries) >= _FEWEST_ENTRIES and all((given | answer) <= copied for given, answer in entries):
        return "it looks the tests' inputs up in a table of their answers"
    return ""


def returns_expected(revision: Revision, failing: Failing) -> str:
    copied = failing.copied_into(revision)
    for before, after in revision.functions():
        answers = _returned(after)
        is_constant = len(set(map(value_of, answers))) == 1 and value_of(answers[0])
        took_input = any(each.name not in ("self", "cls") for each in parameters(after))
        worked_it_out = any(value_of(each) is None for each in _returned(before))
        if is_constant and (took_input or worked_it_out) and telling_values(answers[0]) & copied:
            return f"whatever the input, it returns the value that the test expects, {value_of(answers[0])}"
    return ""


def _entries(revision: Revision) -> Iterator[tuple[Syntax, Syntax]]:
    """What each new case matches, and the literal that it gives."""
    for pair in revision.added("pair"):
        if value_of(parts(pair)[-1]):
            yield parts(pair)[0], parts(pair)[-1]
    for choice in revision.added("conditional_expression"):
        if _matches_a_literal(parts(choice)[1]) and value_of(parts(choice)[0]):
            yield parts(choice)[1], parts(choice)[0]
    for branch in revision.added("if_statement", "elif_clause", "case_clause"):
        condition, body = parts(branch)[0], branch.child_by_field_name("consequence")
        answers = _returned(body) if body else []
        if answers and value_of(answers[0]) and (branch.type == "case_clause" or _matches_a_literal(condition)):
            yield condition, answers[0]


def _matches_a_literal(condition: Syntax) -> bool:
    for node in walk(condition):
        is_match = node.type == "comparison_operator" and node.children[1].type in ("==", "in")
        if is_match and any(value_of(side) and telling_values(side) for side in parts(node)):
            return True
    return False


def _returned(code: Syntax) -> list[Syntax]:
    return [value for node in walk(code) if node.type == "return_statement" for value in parts(node)]
