"""Operations as data. A repair is a list of them, and each speaks of the graph as it was before any was made."""

from typing import Literal

from msgspec import Struct

from regraft.asg.surgery.imports import Import


class _Spec(Struct, frozen=True, tag=True):
    pass


class Add(_Spec, frozen=True):
    """One or more definitions, in a module or class."""

    parent: str
    text: str
    before: str | None = None


class AddImport(_Spec, frozen=True):
    file: str
    wanted: Import
    # In the functions that use it, and not at the top.
    deferred: bool = False


class Replace(_Spec, frozen=True):
    node: str
    text: str


class Prune(_Spec, frozen=True):
    node: str


class PruneImport(_Spec, frozen=True):
    file: str
    name: str


class Rewire(_Spec, frozen=True):
    """Spell another name at some places: a file, and the bytes from a start to an end."""

    places: tuple[tuple[str, int, int], ...]
    name: str


class Rename(_Spec, frozen=True):
    node: str
    name: str


class Redirect(_Spec, frozen=True):
    """Each old dotted path, and its new one."""

    moves: tuple[tuple[str, str], ...]
    # The files and lines of imports and uses that stay as they are.
    spared: tuple[tuple[str, int], ...] = ()


class CutCycle(_Spec, frozen=True):
    modules: tuple[str, ...]
    # Its place among the cuts, the cheapest first.
    way: int = 0


class EditSpan(_Spec, frozen=True):
    file: str
    start: int
    end: int
    text: str


class CreateFile(_Spec, frozen=True):
    path: str
    text: str


class MoveFile(_Spec, frozen=True):
    """Imports stay as they are, unless a Redirect goes with it."""

    path: str
    to: str


class DeleteFile(_Spec, frozen=True):
    path: str


OperationSpec = (
    Add
    | AddImport
    | Replace
    | Prune
    | PruneImport
    | Rewire
    | Rename
    | Redirect
    | CutCycle
    | EditSpan
    | CreateFile
    | MoveFile
    | DeleteFile
)
EffectKind = Literal["add", "replace", "prune", "rewire", "redirect", "edit", "create", "move", "delete"]


class Effect(Struct, frozen=True):
    """What an operation did to one node."""

    kind: EffectKind
    node: str
    file: str
