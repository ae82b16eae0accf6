"""What there is to say about libraries as a run ends: what its patch newly needs, or what to pin without one."""

from contextlib import suppress

from regraft.errors import RegraftError
from regraft.reflect.causes.upgrades.pinning import pin_that_helps, requirement_before
from regraft.reflect.causes.upgrades.support import new_needs
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import Ending, State
from regraft.sandbox.session import Files, OutOfTime

_MOST_LIBRARIES = 2
_CHECKING_SECONDS = 120


def advice(state: State, resources: Resources, ending: Ending) -> tuple[str, ...]:
    met = [upgrade for upgrade in state.versions[0].upgrades if upgrade.tests]
    if not any(version.upgrades for version in state.versions):
        return ()
    # The budget is for the search, and has often run out by now.
    resources.deadline += _CHECKING_SECONDS
    found: list[str] = []
    with suppress(OutOfTime, RegraftError):
        if offer := ending.offer or ending.doubted:
            changed = resources.changed(state.versions[offer.version].repairs)
            found += new_needs(resources.repo, resources.graph(), changed, resources.interpreter(state.versions[0]))
        if ending.status != "repaired":
            libraries = {requirement_before(upgrade): upgrade for upgrade in reversed(met)}
            pinnable = [upgrade for requirement, upgrade in libraries.items() if requirement]
            found += [_pin(state, resources, upgrade) for upgrade in pinnable[:_MOST_LIBRARIES]]
    return tuple(found)


def _pin(state: State, resources: Resources, upgrade: Upgrade) -> str:
    requirement, outcome = requirement_before(upgrade), resources.store.outcome(state.versions[0].outcome)
    if not state.settings.policy.network:
        other = (
            f"The backport {requirement}" if upgrade.distribution == "Python" else f"An older {upgrade.distribution}"
        )
        return f"{other} may help. With --allow-network, regraft fetches it and tries it on a copy."

    def passes(files: Files) -> bool:
        return not resources.sandbox.run(files, known=outcome, deadline=resources.deadline).failing

    python = resources.interpreter(state.versions[0]).describe(["sys"])[0].version
    if pin := pin_that_helps(upgrade, python, passes, resources.deadline):
        return f"With `{pin}` installed, the whole suite passes with no patch."
    return f"Installing `{requirement}` did not make the suite pass, or it has no wheel."
