"""What the graph is made of."""

from typing import Literal

from msgspec import Struct

NodeKind = Literal["module", "class", "function", "variable", "external"]
EdgeKind = Literal["contains", "imports", "calls", "inherits", "reads", "writes", "decorates"]
ReferenceKind = Literal["name", "attribute", "module", "imported", "keyword"]
MODULE_QUALNAME = "<module>"


class Node(Struct, frozen=True, gc=False):
    """A definition. Its lines and bytes take in its decorators. An external name has no file, and zeros."""

    id: str
    kind: NodeKind
    file: str
    qualname: str
    start_line: int
    end_line: int
    start_byte: int
    end_byte: int
    test: bool = False
    # A variable made by `self.x = ...`. It is a child of its class, though its lines are those of a method.
    instance: bool = False

    @property
    def name(self) -> str:
        return (self.id if self.kind == "module" else self.qualname).rpartition(".")[2]


class Edge(Struct, frozen=True, order=True, gc=False):
    """`line` is where the code says so: in the source's file, or the target's for `decorates`."""

    source: str
    target: str
    kind: EdgeKind
    line: int = 0
    deferred: bool = False
    type_checking: bool = False
    observed: bool = False


class Reference(Struct, frozen=True, gc=False):
    """One place where code spells a name. The bytes span that identifier, or a module's dotted path."""

    kind: ReferenceKind
    name: str
    file: str
    line: int
    start_byte: int
    end_byte: int
    # The node whose code holds the reference.
    scope: str
    # Where the name is looked up: the module or class of an attribute or import, or the function that takes a keyword.
    owner: str | None
    # The node that it reaches. None: it dangles.
    target: str | None


class PatchTarget(Struct, frozen=True):
    """A dotted path that a test replaces. The bytes span the string's text, which may be only the path's last name."""

    path: str
    file: str
    start_byte: int
    end_byte: int
