"""What each file is called as a module, and which file an import finds."""

import sys
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from msgspec import Struct

from regraft.asg.extract.facts import Facts, ImportedName

_SOURCE_FOLDERS = ("src", "lib")
_SAMPLE_FOLDERS = {"test", "tests", "testing", "fixtures", "docs", "examples"}


class Module(Struct, eq=False):
    """A file, or a folder with no `__init__.py`. `place` is its path as parts, less `.py` and `__init__`."""

    place: tuple[str, ...]
    facts: Facts | None = None
    # It exists, but nothing is known of what it holds.
    opaque: bool = False
    is_package: bool = False
    children: "dict[str, Module]" = {}
    # How many parts of its place are not part of its name.
    root: int = 0
    # Some import reaches a file through it.
    used: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.place[self.root :])

    @property
    def is_namespace(self) -> bool:
        return self.facts is None and not self.opaque


class External(Struct, frozen=True):
    name: str


class Missing(Struct, frozen=True):
    """`owner` is the last package on the way that exists."""

    owner: Module | None


class Layout:
    def __init__(self, facts: Mapping[str, Facts], opaque: Collection[str], package: str) -> None:
        """`package` names the repo's folder, for when that is itself a package."""
        self._top = Module((), is_package=True)
        is_package = "__init__.py" in facts and package.isidentifier() and f"{package}/__init__.py" not in facts
        prefix = f"{package}/" * is_package
        self._repo = self._add(package) if is_package else self._top
        for stem in sorted(opaque):
            self._add(prefix + stem).opaque = True
        self.by_file = {file: self._add_file(prefix + file, found) for file, found in facts.items()}
        spelled = {imported.module.partition(".")[0] for found in facts.values() for imported in found.imports}
        # An `__init__.py` at the top of a repo that nothing imports by the folder's name.
        self._stray_init = package not in spelled
        self._folders = list(self._plain_folders(self._top))
        self._roots = [self._top, *(folder for folder in self._folders if folder.place[-1] in _SOURCE_FOLDERS)]
        self._beside = cache(self._find_beside)
        self._elsewhere = cache(self._find_elsewhere)
        self._name_modules()

    def find(self, imported: ImportedName) -> Module | External | Missing:
        """The module that `import a.b` or `from a.b import ...` names."""
        path = imported.module.lstrip(".")
        parts = [part for part in path.split(".") if part not in ("", "__init__")]
        if level := len(imported.module) - len(path):
            above = self._above(imported.scope.file)
            return (
                self._descend(above[level - 1], parts, relative=True)
                if level <= len(above)
                else External(imported.module)
            )
        top = self.find_top(imported)
        found = self._descend(top, parts[1:]) if isinstance(top, Module) else top
        return External(path) if isinstance(found, External) else found

    def find_top(self, imported: ImportedName) -> Module | External:
        top, _, rest = imported.module.partition(".")
        found = self._beside(imported.scope.file, top) or self._elsewhere(top, rest or imported.name or "")
        return found if found and (found.used or not found.is_namespace) else External(top)

    def _descend(self, module: Module, parts: list[str], relative: bool = False) -> Module | External | Missing:
        for index, part in enumerate(parts):
            if part not in module.children:
                # Beside extensions, a private name may be one that is built for another system.
                may_be_built = part.startswith("_") and any(child.opaque for child in module.children.values())
                is_complete = self.is_complete(module) or (relative and module.is_namespace)
                return (
                    Missing(module)
                    if is_complete and not may_be_built
                    else External(".".join([module.name, *parts[index:]]))
                )
            module = module.children[part]
        return module

    @staticmethod
    def is_complete(module: Module) -> bool:
        """Whether all its submodules are here. A namespace that holds only folders may go on in other distributions."""
        if module.facts:
            return not module.facts.dynamic
        return not module.opaque and any(not child.is_package for child in module.children.values())

    def _add(self, stem: str) -> Module:
        module = self._top
        for part in stem.split("/"):
            module.is_package = True
            if part != "__init__":
                module = module.children.setdefault(part, Module((*module.place, part)))
        return module

    def _add_file(self, file: str, facts: Facts) -> Module:
        module = self._add(file.removesuffix(".py"))
        if module.facts and not file.endswith("__init__.py"):
            return Module(module.place, facts)
        if module.facts:
            # A package hides a file of the same name.
            hidden = self._top
            for part in module.place[:-1]:
                hidden = hidden.children[part]
            module = hidden.children[module.place[-1]] = Module(module.place, None, False, True, module.children)
        module.facts, module.opaque = facts, False
        return module

    def _above(self, file: str) -> list[Module]:
        """The folders that hold a file, the nearest first."""
        folders = [self._repo]
        for part in file.split("/")[:-1]:
            folders.append(folders[-1].children.get(part, folders[-1]))
        return folders[::-1]

    def _plain_folders(self, folder: Module) -> Iterator[Module]:
        for child in folder.children.values():
            if child.is_namespace:
                yield child
                yield from self._plain_folders(child)

    def _find_beside(self, file: str, name: str) -> Module | None:
        """What a script or a test finds in its own folder, or in one above it that is no package."""
        if name in sys.stdlib_module_names or any(name in root.children for root in self._roots):
            return None
        for folder in self._above(file):
            found = folder.children.get(name)
            if (
                found
                and found is not self.by_file[file]
                and (folder.is_namespace or (folder is self._repo and self._stray_init))
            ):
                return found
        return None

    def _find_elsewhere(self, name: str, rest: str) -> Module | None:
        in_roots = [root.children[name] for root in self._roots if name in root.children]
        if regular := [module for module in in_roots if module.facts]:
            return regular[0]
        if name in sys.stdlib_module_names:
            return None
        folders = (folder for folder in self._folders if _SAMPLE_FOLDERS.isdisjoint(folder.place))
        packages = [found for folder in folders if (found := folder.children.get(name)) and found.is_package]
        fitting = [found for found in [*in_roots, *packages] if found.facts or rest.partition(".")[0] in found.children]
        return next(iter([*fitting, *in_roots]), None)

    def _name_modules(self) -> None:
        """A module is named as the repo imports it, or else by its path from the repo or its source folder."""
        spelled: set[Module] = set()
        for file, module in self.by_file.items():
            for imported in module.facts.imports if module.facts else ():
                top, _, rest = imported.module.partition(".")
                rest = rest or imported.name or ""
                found = (self._beside(file, top) or self._elsewhere(top, rest)) if top else None
                if found and (not found.is_namespace or rest.partition(".")[0] in found.children):
                    found.used = True
                    spelled.add(found)
        pending = [(self._top, 0)]
        while pending:
            module, root = pending.pop()
            module.root = len(module.place) - 1 if module in spelled else root
            below = len(module.place) if module in self._roots and module not in spelled else module.root
            pending += [(child, below) for child in module.children.values()]
