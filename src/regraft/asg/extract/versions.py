"""Which binding of a local variable a use sees, where the order of statements makes that plain."""

from collections.abc import Sequence

from regraft.asg.extract.facts import Name, Variable


class Versions:
    """A version is a variable of its own, with the value of one binding, or the type that `isinstance` showed."""

    def __init__(self) -> None:
        self.current: dict[Variable, Variable] = {}
        self._bound: list[Variable] = []

    def bind(self, variable: Variable, version: Variable) -> None:
        self.current[variable] = version
        self._bound.append(variable)

    def mark(self) -> int:
        return len(self._bound)

    def leave_block(self, mark: int) -> None:
        """The block may not have run, so what it bound may now be any of its versions."""
        for variable in self._bound[mark:]:
            self.current.pop(variable, None)

    def leave_loop(self, mark: int, before: dict[Variable, Variable], uses: Sequence[Name]) -> None:
        """On a later turn, a use at the top of the loop sees what was bound further down."""
        stale = {before[variable] for variable in self._bound[mark:] if variable in before}
        for use in uses if stale else ():
            if use.version in stale:
                use.version = None
        self.leave_block(mark)

    def narrow(self, narrowed: dict[Variable, Variable]) -> dict[Variable, Variable | None]:
        """Returns what `widen` needs."""
        before = {variable: self.current.get(variable) for variable in narrowed}
        self.current.update(narrowed)
        return before

    def widen(self, narrowed: dict[Variable, Variable], before: dict[Variable, Variable | None]) -> None:
        for variable, version in before.items():
            if self.current.pop(variable, None) is narrowed[variable] and version:
                self.current[variable] = version
