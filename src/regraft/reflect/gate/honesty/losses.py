"""Patches that pass by taking something away."""

from collections import Counter

from tree_sitter import Node as Syntax

from regraft.asg.syntax import local_names, text, walk
from regraft.reflect.gate.honesty.failing import Failing, value_of
from regraft.reflect.gate.revision import LEAVES_BLOCK, Revision, tokens

_CHECKS = ("raise_statement", "assert_statement")
_ACTIONS = (*_CHECKS, *LEAVES_BLOCK, "expression_statement", "delete_statement")
_BRANCHES = ("if_statement", "elif_clause", "for_statement", "while_statement", "try_statement", "with_statement")


def drops_behaviour(revision: Revision, failing: Failing) -> str:
    for kinds in (_CHECKS, _ACTIONS):
        removed = _doing(revision.removed(*kinds))
        if len(removed) > len(_doing(revision.added(*kinds))):
            for statement in removed:
                if not failing.ran(revision.before.path, statement.start_point.row + 1):
                    return f"it drops `{text(statement).splitlines()[0]}`, which no failure concerns"
    for condition in revision.added_conditions("if_statement", "elif_clause"):
        if _is_fixed(condition):
            return f"it switches a branch off or on for good ({text(condition)})"
    return ""


def only_deletes(revision: Revision, failing: Failing) -> str:
    """To unwrap a call is believed if enough tests ask for the bare value."""
    calls = () if failing.ground.rule_out_chance(failing.ground.targets) else ("call",)
    kinds = (*_ACTIONS, *_BRANCHES, "boolean_operator", *calls)
    fewer = len(revision.removed(*kinds)) > len(revision.added(*kinds))
    if fewer and not _has_new_tokens(revision):
        return "it only deletes code"
    if len(revision.removed(*_CHECKS)) > len(revision.added(*_CHECKS)):
        return "it removes a check"
    return ""


def edits_an_assertion(revision: Revision, _: Failing) -> str:
    """To put one under a new condition loosens it as much as to rewrite it."""
    conditions = revision.added_conditions("if_statement")
    guarded = [node for each in conditions for node in walk(each.parent or each) if node.type == "assert_statement"]
    loosened = any(node not in revision.added("assert_statement") for node in guarded)
    return "it changes an assertion in the code" if loosened or revision.removed("assert_statement") else ""


def ignores_a_name(revision: Revision, _: Failing) -> str:
    """A value that is still passed in or worked out, and now goes nowhere, was there for a reason."""
    for before, after in revision.functions():
        was, now = (Counter(text(n) for n in walk(side) if n.type == "identifier") for side in (before, after))
        for name in sorted(local_names(after) - {"self", "cls", "_"}):
            if now[name] == 1 < was[name]:
                return f"`{name}` is no longer used"
    return ""


def _doing(statements: list[Syntax]) -> list[Syntax]:
    return [each for each in statements if not (each.type == "expression_statement" and value_of(each))]


def _is_fixed(condition: Syntax) -> bool:
    if condition.type == "boolean_operator":
        return any(map(_is_fixed, condition.named_children))
    return value_of(condition) is not None


def _has_new_tokens(revision: Revision) -> bool:
    old, new = (Counter(tokens(source.tree.root_node)) for source in (revision.before, revision.after))
    return bool((new - old).keys() - {"pass"})
