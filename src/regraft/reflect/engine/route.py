"""The whole route of a run. Code decides it, from the state alone."""

from collections.abc import Callable

from regraft.reflect.engine.change import Change
from regraft.reflect.engine.contest import due
from regraft.reflect.engine.plan import terms_of
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import State
from regraft.reflect.engine.steps.audit import audit
from regraft.reflect.engine.steps.conclude import conclude
from regraft.reflect.engine.steps.fetch import fetch
from regraft.reflect.engine.steps.locate import locate
from regraft.reflect.engine.steps.observe import observe
from regraft.reflect.engine.steps.plan import plan
from regraft.reflect.engine.steps.propose import propose
from regraft.reflect.engine.steps.screen import screen
from regraft.reflect.engine.steps.weigh import weigh

Step = Callable[[State, Resources], Change]


def route(state: State) -> Step | None:
    """The next step, or None when the run has ended. What happens to its patch is then up to the user."""
    if state.ending:
        return None
    if state.stop:
        # What passed at the last moment is still weighed and proven, in the time that was kept for it.
        return (state.seconds_left > 0 and not state.unlocated and _route_contenders(state)) or conclude
    if not state.versions:
        return observe
    if state.work:
        return _route_work(state)
    if version := state.unlocated:
        return locate if version.traced else observe
    return _route_contenders(state) or plan


def _route_contenders(state: State) -> Step | None:
    if state.to_prove:
        return audit
    return weigh if due(state) else None


def _route_work(state: State) -> Step:
    work, hypothesis, _ = state.in_hand
    if work.candidates is None:
        return fetch if terms_of(hypothesis).asks_model and not state.model else propose
    if work.candidates:
        return screen
    return audit if work.finalists else plan
