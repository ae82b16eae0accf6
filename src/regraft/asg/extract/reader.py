"""The state of one pass over a file's tree: the scope it is in, and how names are bound there."""

from collections import defaultdict
from collections.abc import Callable
from sys import intern
from typing import Literal, TypeVar

from tree_sitter import Node as Syntax

from regraft.asg.extract.facts import (
    Assignment,
    Attribute,
    Class,
    Definition,
    Expression,
    Facts,
    Function,
    Name,
    Scope,
    SpecialCall,
    Variable,
)
from regraft.asg.extract.versions import Versions
from regraft.asg.schema import MODULE_QUALNAME, NodeKind
from regraft.asg.source import PYTHON

Rule = Callable[["Reader", Syntax], Expression | None]


def _read_children(reader: "Reader", node: Syntax) -> None:
    for child in node.named_children:
        _RULES[child.kind_id](reader, child)


_RULES: dict[int | None, Rule] = defaultdict(lambda: _read_children)
AnyRule = TypeVar("AnyRule", bound=Rule)


def reads(*types: str) -> Callable[[AnyRule], AnyRule]:
    """Register how to read these types of node. A rule returns the node's value, if that is worth following."""

    def register(rule: AnyRule) -> AnyRule:
        _RULES.update({PYTHON.id_for_node_kind(name, True): rule for name in types})
        return rule

    return register


class _Words(dict[bytes, str]):
    """One string for all uses of a word, which saves memory and makes every later look-up quicker."""

    def __missing__(self, spelled: bytes) -> str:
        word = self[spelled] = intern(spelled.decode())
        return word


class Reader:
    def __init__(self, file: str, code: bytes) -> None:
        self.code = code
        self.words = _Words()
        # The innermost node around the code being read.
        self.holder = Definition("module", MODULE_QUALNAME, 0, len(code), None)
        self.scope = Scope("module", file, None, self.holder, self.holder)
        self.facts = Facts(self.scope, [self.holder])
        # The class of the method being read, and what that method calls `self`.
        self.method_of: Class | None = None
        self.receiver: Variable | None = None
        self.returns: list[tuple[Function, Expression]] = []
        self.type_checking = False
        self.versions = Versions()
        # By the function, lambda, class or comprehension that opens each.
        self.scopes: dict[Syntax, Scope] = {}

    def read(self, node: Syntax | None) -> Expression | None:
        return None if node is None else _RULES[node.kind_id](self, node)

    read_children = _read_children

    def text(self, node: Syntax | None) -> str:
        return "" if node is None else self.code[node.start_byte : node.end_byte].decode()

    def word(self, node: Syntax) -> str:
        return self.words[self.code[node.start_byte : node.end_byte]]

    def enter(self, kind: Literal["comprehension", "types"]) -> Scope:
        """Open a scope that is no node, and return the one to go back to."""
        outer = self.scope
        self.scope = Scope(kind, outer.file, outer, outer.definition, outer.caller)
        return outer

    def define(self, kind: NodeKind, name: str, span: Syntax, parent: Definition) -> Definition:
        qualname = name if parent.kind == "module" else f"{parent.qualname}.{name}"
        self.facts.definitions.append(Definition(kind, qualname, span.start_byte, span.end_byte, parent))
        return self.facts.definitions[-1]

    def bind(self, name: str, value: Expression | None, at: int, scope: Scope | None = None) -> Variable:
        scope = scope or self.scope
        variable = scope.variables.get(name)
        if variable is None:
            variable = scope.variables[name] = Variable(name, [], at, scope.kind == "function")
        version = self._new_version(variable, value) if variable.is_local and variable.values else variable
        variable.values.append(value)
        if variable.is_local:
            self.versions.bind(variable, version)
        if value is not None:
            self.facts.assignments.append(Assignment(version, value))
        return variable

    def _new_version(self, variable: Variable, value: Expression | None) -> Variable:
        version = Variable(variable.name, [value])
        if variable.merged is None:
            variable.merged = Variable(variable.name, [None])
            self.assign(variable.merged, variable)
        self.assign(variable.merged, version)
        return version

    def assign(self, target: Variable | Name | Attribute, value: Expression | None) -> None:
        if value is not None:
            self.facts.assignments.append(Assignment(target, value))

    def operate(self, operand: Expression | None, method: str, at: int, index: int | None = None) -> SpecialCall | None:
        if operand is None:
            return None
        special_call = SpecialCall(operand, method, at, self.scope, index)
        self.facts.special_calls.append(special_call)
        return special_call


def variable_of(name: Name) -> Variable | None:
    """The variable that a name means, by Python's rules of scope."""
    scope: Scope | None = name.scope
    sees_class = True
    while scope is not None:
        variable = scope.variables.get(name.name)
        # A class body sees its own names only once they are bound, and the functions inside it never do.
        if variable is not None and (
            scope.kind != "class" or (sees_class and (variable.bound_at <= name.start or name.role == "stored"))
        ):
            return variable if variable.values else None
        sees_class = sees_class and scope.kind == "types"
        scope = scope.parent
    return None
