"""Where a global name comes from, through imports, star imports and re-exports."""

import builtins

from regraft.asg.extract.facts import ImportedName, Name, Variable
from regraft.asg.resolve.layout import External, Layout, Missing, Module

Origin = Variable | Module | External
# Fixed where it can be, so that the graph does not depend on which Python, or which system, builds it.
_BUILTIN_NAMES = (set(dir(builtins)) - {"_"}) | {"WindowsError", "PythonFinalizationError", "frozendict", "sentinel"}
_BUILTIN_NAMES |= {"copyright", "credits", "exit", "help", "license", "quit", "get_ipython", "reveal_type"}
_BUILTINS = {name: (External(f"builtins.{name}"),) for name in _BUILTIN_NAMES}


class Names:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.found: dict[ImportedName, Module | External | Missing] = {}
        self._stars: dict[Module, list[Module | External | Missing]] = {}
        for module in layout.by_file.values():
            for imported in module.facts.imports if module.facts else ():
                found = layout.find(imported)
                self.found[imported] = External(found.name) if isinstance(found, Module) and found.opaque else found
                if imported.name == "*":
                    self._stars.setdefault(module, []).insert(0, self.found[imported])
        self._origins: dict[Variable, tuple[Origin, ...]] = {}
        self._members: dict[tuple[Module, str], tuple[Origin, ...]] = {}

    def of_name(self, name: Name) -> tuple[Origin, ...]:
        if name.variable is not None:
            return self.of_variable(name.variable)
        module = self.layout.by_file[name.scope.file]
        if name.name in _BUILTINS:
            return (module in self._stars and self._starred(module, name.name, set())) or _BUILTINS[name.name]
        return self.member(module, name.name)

    def of_variable(self, variable: Variable) -> tuple[Origin, ...]:
        if not variable.imported:
            return (variable,)
        if variable not in self._origins:
            self._origins[variable] = self._follow(variable, set())
        return self._origins[variable]

    def of_import(self, imported: ImportedName, seen: set[Variable] | None = None) -> tuple[Origin, ...]:
        found = self.found[imported]
        if imported.binds_top:
            return (self.layout.find_top(imported),)
        if isinstance(found, Missing):
            return ()
        if imported.name is None:
            return (found,)
        if isinstance(found, External):
            return (External(f"{found.name}.{imported.name}"),)
        return self._member(found, imported.name, seen or set())

    def member(self, module: Module, name: str) -> tuple[Origin, ...]:
        if (module, name) not in self._members:
            self._members[module, name] = self._member(module, name, set())
        return self._members[module, name]

    def listed(self, module: Module) -> list[str]:
        """Every name that the module may have."""
        reached = [module, *(found for found in self._star_closure(module) if isinstance(found, Module))]
        names = {name for found in reached if found.facts for name in found.facts.module.variables}
        return sorted(names.union(module.children))

    def lacks(self, module: Module, name: str) -> bool:
        """Whether the module surely has no such name."""
        if name in module.children or (name.startswith("__") and name.endswith("__")) or module.opaque:
            return False
        if module.facts is None:
            return self.layout.is_complete(module)
        if module.facts.dynamic or name in module.facts.module.variables:
            return False
        stars = self._star_closure(module)
        if not all(isinstance(found, Module) and found.facts and not found.facts.dynamic for found in stars):
            return False
        return not any(self._offers(found, name, set()) for found in self._stars.get(module, ()))

    def _follow(self, variable: Variable, seen: set[Variable]) -> tuple[Origin, ...]:
        if not variable.imported:
            return (variable,)
        if variable in seen:
            return ()
        seen.add(variable)
        origins: list[Origin] = []
        for value in variable.values:
            origins += self.of_import(value, seen) if type(value) is ImportedName else (variable,)
        return tuple(dict.fromkeys(origins))

    def _member(self, module: Module, name: str, seen: set[Variable]) -> tuple[Origin, ...]:
        variable = module.facts.module.variables.get(name) if module.facts else None
        if origins := self._follow(variable, seen) if variable else self._starred(module, name, seen):
            return origins
        if child := module.children.get(name):
            return (External(child.name) if child.opaque else child,)
        return ()

    def _starred(self, module: Module, name: str, seen: set[Variable]) -> tuple[Origin, ...]:
        for found in self._stars.get(module, ()):
            if giver := self._offers(found, name, {module}):
                variable = giver.facts.module.variables.get(name) if giver.facts else None
                return self._follow(variable, seen) if variable else (giver.children[name],)
        return ()

    def _offers(self, module: Module | External | Missing, name: str, asked: set[Module]) -> Module | None:
        """The module that binds a name which `from module import *` brings."""
        if not isinstance(module, Module) or module.facts is None or module in asked:
            return None
        asked.add(module)
        exports, variables = module.facts.exports, module.facts.module.variables
        if (name.startswith("_") and "__all__" not in variables) if exports is None else name not in exports:
            return None
        if name in variables or name in module.children:
            return module
        return next(filter(None, (self._offers(found, name, asked) for found in self._stars.get(module, ()))), None)

    def _star_closure(self, module: Module) -> list[Module | External | Missing]:
        reached = list(self._stars.get(module, ()))
        for found in reached:
            if isinstance(found, Module):
                reached += [more for more in self._stars.get(found, ()) if more not in reached]
        return reached
