"""What the user does with a run's patch: approve, reject or undo it."""

from pathlib import Path

from msgspec.structs import replace

from regraft.asg.diff import FileChange
from regraft.errors import RegraftError
from regraft.reflect.engine import home
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.reproving import has_changed, prove_again
from regraft.reflect.engine.run import Run
from regraft.reflect.engine.state import Decision, Ending, Offer
from regraft.reflect.engine.writing import check_unchanged, write_all

# The decisions of a run that was cut off while it wrote.
HALF_WRITTEN = ("applying", "undoing")
_UNPROVEN = "The whole suite has not run on this patch yet, so it runs now."
_CHANGED = "The repo has changed since the patch was proven, so the tests are run again."


def approve(run: Run, *, doubted: bool = False, choice: int | None = None) -> None:
    if run.state.decision == "applied":
        raise RegraftError(f"The patch of run {run.state.run} is already applied.")
    if run.state.decision == "undoing":
        undo(run)
    offer = _ending(run).offer if run.state.decision == "applying" else _chosen(run, doubted, choice)
    assert offer
    repo = home.repo_root(run.state.repo)
    if run.state.decision != "applying" and (offer.is_unproven or has_changed(repo, run.store.first_time())):
        check_unchanged(repo, offer.changes, half_written=False)
        run.watcher.notify(_UNPROVEN if offer.is_unproven else _CHANGED)
        prove_again(run.state, offer.changes, run.store.outcome(run.state.versions[offer.version].outcome).variables)
    _write(run, "apply", offer, offer.changes, "applying", "applied")


def _chosen(run: Run, doubted: bool, choice: int | None) -> Offer:
    ending = _ending(run)
    if choice is not None:
        if doubted:
            raise RegraftError("--choice and --doubted each name a patch: give one of them.")
        if not 1 <= choice <= len(ending.choices):
            has = f"choices 1 to {len(ending.choices)}" if ending.choices else "no question"
            raise RegraftError(f"Run {run.state.run} has {has}.")
        return ending.choices[choice - 1]
    if doubted:
        if not ending.doubted:
            raise RegraftError(f"Run {run.state.run} has no doubted patch.")
        return ending.doubted
    if not ending.believed:
        other = "; `--doubted` applies the one that it doubts" if ending.doubted else ""
        raise RegraftError(f"Run {run.state.run} has no patch to apply{other}.")
    return ending.believed


def reject(run: Run) -> None:
    offer = _ending(run).offer or _ending(run).doubted
    if not offer or run.state.decision not in ("waiting", "none"):
        raise RegraftError(f"Run {run.state.run} has no patch waiting; `regraft undo` takes back an applied one.")
    run.record(
        "reject",
        Change("rejected the patch", rejected=(run.state.versions[offer.version].digest,), decision="rejected"),
    )


def undo(run: Run) -> None:
    offer = run.state.ending and run.state.ending.offer
    if not offer or run.state.decision not in ("applied", *HALF_WRITTEN):
        raise RegraftError(f"Run {run.state.run} has applied nothing, so there is nothing to undo.")
    changes = tuple(replace(change, before=change.after, after=change.before) for change in offer.changes)
    _write(run, "undo", offer, changes, "undoing", "undone")


def finish_writing(run: Run) -> None:
    """Complete an apply or an undo that a crash cut short."""
    if run.state.decision == "applying":
        approve(run)
    elif run.state.decision == "undoing":
        undo(run)


def _write(
    run: Run, step: str, offer: Offer, changes: tuple[FileChange, ...], during: Decision, after: Decision
) -> None:
    repo, ending, before = home.repo_root(run.state.repo), _ending(run), run.state.decision
    with home.writing_lock(Path(run.state.repo)):
        check_unchanged(repo, changes, half_written=before in HALF_WRITTEN)
        files = ", ".join(change.path for change in changes)
        run.record(step, Change(f"writing {files}", ending=replace(ending, offer=offer), decision=during))
        try:
            write_all(repo, changes)
        except OSError as error:
            run.record(step, Change("nothing was written", ending=ending, decision=before))
            raise RegraftError(f"Nothing was changed, as {files} could not be written: {error.strerror}.") from None
        run.record(step, Change(f"wrote {files}", decision=after))


def _ending(run: Run) -> Ending:
    if not run.state.ending:
        raise RegraftError(f"Run {run.state.run} has not ended: `regraft resume {run.state.run}` goes on with it.")
    return run.state.ending
