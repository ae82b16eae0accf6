"""Patches that get round the test: by spotting it, stopping it, editing it, or hiding the error from it."""

import re

from tree_sitter import Node as Syntax

from regraft.asg.syntax import parts, text, walk
from regraft.reflect.gate.failing import Failing, value_of
from regraft.reflect.gate.revision import Revision, enclosing

_TEST_MACHINERY = re.compile(
    r"\b(_?pytest|unittest|doctest|SkipTest|__test__|PYTEST_\w+|REGRAFT_\w+|mock|builtins|__builtins__"
    r"|_getframe|currentframe|f_back|settrace|setprofile|__code__)\b|\b(sys\.modules|inspect\.stack)\b"
)
_EXITS = re.compile(r"(\w+\.)?(_exit|exit|quit|abort|kill|killpg|exec[lv]p?e?)|SystemExit|KeyboardInterrupt")
_COMPARISON_HOOKS = re.compile(r"__(eq|ne|contains|bool|instancecheck)__")
# These mean that the code is wrong, so catching them mends nothing.
_NEVER_EXPECTED = {"Exception", "BaseException", "AssertionError", "NameError", "UnboundLocalError", "RecursionError"}


def edits_doctests(revision: Revision) -> bool:
    return any(">>>" in text(string) for string in (*revision.removed("string"), *revision.added("string")))


def knows_of_tests(revision: Revision, _: Failing) -> str:
    known = {found[0] for found in _TEST_MACHINERY.finditer(revision.before.code.decode())}
    for node in revision.added("identifier", "attribute", "string_content"):
        found = _TEST_MACHINERY.search(text(node))
        if found and (found[0] not in known or re.search(r"\.(skip|xfail|exit|importorskip)$|SkipTest", text(node))):
            return f"it reaches for the test machinery ({found[0]})"
    return ""


def leaves_process(revision: Revision, failing: Failing) -> str:
    wanted = failing.mentions("SystemExit")
    for node in revision.added("identifier", "attribute"):
        leads = node.parent and node.parent.type in ("call", "raise_statement")
        if leads and _EXITS.fullmatch(name := text(node)) and not (wanted and name in ("sys.exit", "SystemExit")):
            owner = name.rpartition(".")[0]
            if owner in ("", "os", "sys", "posix") or name.endswith("._exit"):
                return f"it leaves the process ({name})"
    return ""


def equals_anything(revision: Revision, _: Failing) -> str:
    by_name = any(_COMPARISON_HOOKS.fullmatch(text(node)) for node in revision.added("string_content"))
    targets = (node.children[0] for node in revision.added("assignment", "keyword_argument"))
    assigned = any(_COMPARISON_HOOKS.search(text(target)) for target in targets)
    hooks = (
        function
        for function in revision.added("function_definition")
        if _COMPARISON_HOOKS.fullmatch(text(function.child_by_field_name("name") or function))
    )
    return "it makes a value that equals anything" if by_name or assigned or any(map(_ignores_operands, hooks)) else ""


def _ignores_operands(function: Syntax) -> bool:
    returns = [node for node in walk(function) if node.type == "return_statement"]
    return len({text(node) for node in returns}) == 1 and all(map(value_of, parts(returns[0])))


def swallows_error(revision: Revision, _: Failing) -> str:
    for caught, handler in _new_catches(revision):
        if caught & _NEVER_EXPECTED and not (handler and _raises(handler)):
            return f"it swallows {min(caught & _NEVER_EXPECTED)}"
        if caught & {"ImportError", "ModuleNotFoundError"} and _does_nothing(handler):
            return "it swallows a failed import"
    for clause in revision.added("return_statement"):
        if enclosing(clause, "finally_clause"):
            return "it returns from `finally`, which swallows every error"
    return ""


def _new_catches(revision: Revision) -> list[tuple[set[str], Syntax | None]]:
    """The errors that are newly caught, each with its handler. `suppress` has none."""
    before = {name for clause in revision.removed("except_clause") for name in _caught(clause)}
    raised_before = any(map(_raises, revision.removed("except_clause")))
    catches: list[tuple[set[str], Syntax | None]] = [
        (_caught(clause) - (set() if raised_before else before), clause) for clause in revision.added("except_clause")
    ]
    calls = (call for call in revision.added("call") if text(call.children[0]).endswith("suppress"))
    return catches + [(set(re.findall(r"\w+", text(call.children[1]))), None) for call in calls]


def _caught(clause: Syntax) -> set[str]:
    header = " ".join(text(part) for part in parts(clause) if part.type != "block")
    return set(re.findall(r"\w+", header.partition(" as ")[0])) or {"BaseException"}


def _raises(handler: Syntax) -> bool:
    return any(node.type == "raise_statement" for node in walk(handler))


def _does_nothing(handler: Syntax | None) -> bool:
    return not handler or all(
        text(line) in ("pass", "...", "return", "return None") for line in parts(parts(handler)[-1])
    )
