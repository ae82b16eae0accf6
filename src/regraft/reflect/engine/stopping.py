"""Why a run that still had budget tried no more."""

from regraft.reflect.engine.plan import terms_of
from regraft.reflect.engine.state import State

LIKELY_PATCH = "a likely patch is at hand"
LITTLE_EXPECTED = "The model's likeliest ideas were tried, and more would seldom help."


def why_nothing_is_left(state: State) -> str:
    asked = [each for each in state.plan if terms_of(each).asks_model and each.exchanges]
    if any(each.note == LIKELY_PATCH for each in state.plan):
        return "More tries could not settle what the tests leave open."
    if not any(group.suspects for version in state.versions for group in version.groups or ()) and not asked:
        return "The failing tests reach no code that may be edited."
    if state.settings.model == "none":
        return "Everything that needs no model was tried."
    if not asked:
        return "Everything that needs no model was tried, and there was nothing to ask the model."
    last = max((exchange for each in asked for exchange in each.exchanges), key=lambda exchange: exchange.number)
    reason = last.verdict.partition("\n")[0].rstrip(".")
    if not any(each.tried for each in asked):
        return f"No answer of the model held a change that could be tried. Of the last: {reason}."
    if all(each.note == "the model repeated itself" for each in asked):
        return "The model only repeated its answers."
    places = len({each.suspect.node for each in asked})
    return f"The model has had all its tries at {'the one suspect' if places == 1 else f'each of {places} suspects'}."
