"""Every proposer: the PROPOSERS of each module in this folder, and those of other packages' entry points."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import iter_modules

from regraft.errors import RegraftError
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Lead, Proposal, Situation
from regraft.reflect.propose.proposer import Proposer, Terms

ENTRY_POINT = "regraft.proposers"


@cache
def proposers() -> Mapping[str, Proposer]:
    found: dict[str, Proposer] = {}
    for proposer in (*_own(), *_installed()):
        if found.setdefault(proposer.name, proposer) is not proposer:
            raise RegraftError(f"Two proposers are named {proposer.name!r}: uninstall the package of one.")
    return found


def proposer_named(name: str) -> Proposer:
    """A stored run may name one whose package has gone since."""
    return proposers().get(name) or _Uninstalled(name)


def _own() -> Iterator[Proposer]:
    for module in iter_modules([str(Path(__file__).parent)]):
        yield from getattr(import_module(f"{__package__}.{module.name}"), "PROPOSERS", ())


def _installed() -> Iterator[Proposer]:
    for entry in entry_points(group=ENTRY_POINT):
        # A script started in a repo has that folder on its path, and the repo's code runs only in the sandbox.
        if entry.dist and Path(str(entry.dist.locate_file(""))).resolve() == Path.cwd():
            continue
        try:
            proposer = entry.load()
        except Exception as error:
            raise RegraftError(f"The proposer {entry.value} cannot be loaded ({error!r}): uninstall it.") from error
        if isinstance(proposer, type) or not isinstance(proposer, Proposer):
            raise RegraftError(
                f"{entry.value} is no proposer: it must be an object with name, terms, leads and propose."
            )
        yield proposer


class _Uninstalled:
    terms = Terms()

    def __init__(self, name: str) -> None:
        self.name = name

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        return Proposal((), problem="its package is no longer installed")
