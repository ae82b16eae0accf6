"""Put down the hypothesis in hand, and take up the most promising one that the budgets allow."""

from functools import partial

from regraft.reflect.engine.bench import Bench
from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.plan import PROPOSERS, after_attempt, priority
from regraft.reflect.engine.state import State, Work

# Fewer tokens than this hold no question and answer.
_SMALLEST_ANSWER = 200


def plan(state: State, _: Bench) -> Change:
    put_down = (after_attempt(state.in_hand[1]),) if state.work else ()
    if state.unlocated:
        return Change("look at the side branch first", plan=put_down, work=None)
    live = [each for each in merged(state, Change("", plan=put_down)).plan if each.status == "open"]
    spent = _spent_budget(state)
    affordable = [each for each in live if not (spent and PROPOSERS[each.proposer].asks_model)]
    if not affordable:
        stop = spent if live else "Every hypothesis was tried."
        return Change("nothing is left to try", plan=put_down, work=None, stop=stop)
    best = max(affordable, key=partial(priority, state))
    return Change(f"{best.proposer} at {best.suspect.node}", plan=put_down, work=Work(best.id))


def _spent_budget(state: State) -> str:
    if state.spent.answers >= state.settings.max_answers:
        return f"The budget of {state.settings.max_answers} model answers is spent."
    if state.spent.tokens.total + _SMALLEST_ANSWER > state.settings.max_tokens:
        return f"The budget of {state.settings.max_tokens} tokens is spent."
    return ""
