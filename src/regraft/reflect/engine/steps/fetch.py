"""Get the model, and fit the plan to what it turns out to be able to do."""

from msgspec.structs import replace

from regraft.errors import RegraftError
from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.contest import to_weigh_again
from regraft.reflect.engine.plan import closed, hypotheses_for, terms_of
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Hypothesis, State


def fetch(state: State, resources: Resources) -> Change:
    try:
        name = resources.fetched_model.name
        plan = _refitted(merged(state, Change("", model=name)), resources)
    except RegraftError as error:
        return Change(str(error), model_error=str(error), work=None)
    # Once it has answered, its odds are evidence too.
    return Change(f"the model is {name}", model=name, plan=plan, work=None, contenders=to_weigh_again(state.contenders))


def _refitted(state: State, resources: Resources) -> tuple[Hypothesis, ...]:
    live = [version for version in state.versions if version.weight and version.groups is not None]
    wanted = {(new.version, new.question): new for version in live for new in hypotheses_for(state, resources, version)}
    changes = []
    for old in state.plan:
        if not wanted.pop((old.version, old.question), None) and old.status == "open" and terms_of(old).asks_model:
            changes.append(closed(old, "this model cannot do that"))
    added = [new for new in wanted.values() if terms_of(new).asks_model]
    return (*changes, *(replace(new, id=id) for id, new in enumerate(added, len(state.plan))))
