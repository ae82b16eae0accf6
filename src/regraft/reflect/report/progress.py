"""A run as it goes, on standard error: a live line at a terminal, and a line for each finding anywhere."""

import time
from typing import Self

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from regraft.reflect.engine.change import Change
from regraft.reflect.engine.run import Watcher
from regraft.reflect.engine.state import State
from regraft.reflect.report.text import console, counted, shown

_DOING = {
    "observe": "running the tests",
    "locate": "locating the fault",
    "plan": "choosing what to try",
    "propose": "thinking of changes",
    "screen": "trying changes on a copy",
    "weigh": "weighing the patches that pass",
    "audit": "checking a patch",
    "conclude": "finishing the patch",
}
_FINDINGS = ("start", "fork", "observe", "locate", "fetch", "audit")


class Progress(Watcher):
    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._spinner = Spinner("dots", style="cyan")
        self._now: tuple[str, State, float] | None = None
        self._live = Live(console=self._console, get_renderable=self._view, transient=True, redirect_stdout=False)
        self._animated = self._console.is_interactive and not self._console.no_color

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pause()

    def pause(self) -> None:
        self._live.stop()

    def starting(self, step: str, state: State) -> None:
        self._now = step, state, time.monotonic()
        if step == "fetch":
            # A download draws its own progress bar.
            self.pause()
        elif self._animated:
            self._live.start()

    def finished(self, step: str, change: Change) -> None:
        has_tried = change.spent.candidates and not self._animated
        if step in _FINDINGS or change.spent.answers or has_tried or (step in ("weigh", "conclude") and _found(change)):
            tests = f" ({change.tests})" * bool(change.tests)
            self._console.print(shown(f"{step:9}{change.summary}{tests}", "dim"))

    def notify(self, message: str) -> None:
        self._console.print(shown(message, "yellow"))

    def _view(self) -> Group:
        if not self._now:
            return Group()
        step, state, since = self._now
        doing = Text(_DOING.get(step, step), "bold")
        if state.work:
            hypothesis = state.in_hand[1]
            doing += shown(f"  {hypothesis.proposer} at {hypothesis.suspect.node}", "not bold cyan")
        self._spinner.update(text=doing)
        left = max(0, round(state.seconds_left - (time.monotonic() - since)))
        spent = f"{counted(state.spent.candidates, 'change')} tried | {counted(state.spent.tokens.total, 'token')}"
        clock = f" | {left // 60}:{left % 60:02} left" if state.versions or state.settings.max_seconds else ""
        return Group(self._spinner, Text(f"  {spent}{clock}", "dim"))


def _found(change: Change) -> bool:
    """What a step came to on the way, and not the ending."""
    return bool(change.versions) and not change.ending
