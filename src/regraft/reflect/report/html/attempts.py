"""The changes that a run tried on copies of the code, and what became of them."""

from msgspec import Struct

from regraft.reflect.engine.state import Hypothesis, State
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.report.html.wording import patch_name, way_of


class Attempt(Struct, frozen=True):
    test: str
    suspect: Suspect
    way: str
    tried: int
    # The changes that were already in place.
    on_top_of: list[str]
    # The patch that has one of the changes, if any does.
    used_in: str
    # Of a change that was not used. It is about that change, and not about the user's code.
    why_not: str


def attempts(state: State) -> list[Attempt]:
    """Less the hypotheses that tried no change and asked no model."""
    used_in = {}
    offers = (state.ending.doubted, state.ending.offer) if state.ending else ()
    for offer in filter(None, offers):
        for version in state.lineage(state.versions[offer.version]):
            used_in[version.origin] = patch_name(offer)
    found = []
    for hypothesis in state.plan:
        if hypothesis.tried or hypothesis.id in used_in or any(exchange.answer for exchange in hypothesis.exchanges):
            found.append(_attempt(state, hypothesis, used_in.get(hypothesis.id, "")))
    # Two proposers may ask the model, and get the same answer.
    return [attempt for place, attempt in enumerate(found) if attempt not in found[:place]]


def _attempt(state: State, hypothesis: Hypothesis, used_in: str) -> Attempt:
    verdict = hypothesis.exchanges[-1].verdict if hypothesis.exchanges else ""
    # The screening starts from the verdict that it changes nothing, and leaves it so if a change passes.
    is_telling = not used_in and hypothesis.status != "kept" and verdict != "it changes nothing"
    return Attempt(
        test=hypothesis.tests[0],
        suspect=hypothesis.suspect,
        way=way_of(hypothesis.proposer),
        tried=hypothesis.tried,
        on_top_of=[repair.summary for repair in state.versions[hypothesis.version].repairs],
        used_in=used_in,
        why_not=verdict.partition("\n")[0] if is_telling else "",
    )
