import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import regraft
from regraft.reflect.engine import history, home
from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.run import Watcher, opened, started
from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Spent, Stage, State
from regraft.reflect.engine.store import Store
from regraft.reflect.report.result import result_of
from tests.repos import SHOP, regraft_json

# Written by the release that brought in each format. Never write one again: add the next beside it.
FIXTURES = sorted(Path(__file__).parent.glob("format-*.db"))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_a_database_of_every_released_format_opens_whole(fixture, tmp_path):
    with Store(Path(shutil.copy(fixture, tmp_path))) as store:
        states = [store.state(entry.step) for entry in store.ledger()]
        result = result_of(states[-1], store)
        outcomes = [store.outcome(stage.outcome) for stage in states[-1].stages]
    assert (result.status, result.decision, result.answers) == ("repaired", "waiting", 2)
    assert "+    return price + shipping\n" in result.diff
    assert [len(outcome.failing) for outcome in outcomes] == [2, 1, 0]


def test_the_reducer_adds_replaces_and_leaves_alone():
    state = State("run", "repo", Settings(), stages=(Stage(0, "a", {}),), stop="why", spent=Spent(answers=1))
    after = merged(state, Change("", stages=(Stage(1, "c", {}), Stage(0, "b", {})), spent=Spent(answers=2)))
    assert ([stage.outcome for stage in after.stages], after.spent.answers, after.stop) == (["b", "c"], 3, "why")
    assert merged(state, Change("", start_over=True)) == State("run", "repo", Settings(), spent=Spent(answers=1))


def _newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_newer, "newer regraft"),
        (lambda path: path.write_bytes(b"not a database" * 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
    ],
)
def test_a_damaged_or_newer_database_is_named_and_left_as_it_is(make_repo, spoil, message):
    repo = make_repo(SHOP)
    with started(repo, Settings(), Watcher()) as run:
        path = run.store.path
    spoil(path)
    spoilt = path.read_bytes()
    assert message in regraft_json(repo, "resume", path.stem)["reason"]
    assert history.summaries(repo)[0].status == "unreadable"
    assert (history.clean(0, waiting=True), path.read_bytes()) == ([], spoilt)


def test_a_run_goes_on_after_a_full_disk(make_repo):
    repo = make_repo(SHOP)
    with started(repo, Settings(model="none"), Watcher()) as run:
        run.store._db.execute("PRAGMA max_page_count = 6")
        with pytest.raises(regraft.RegraftError, match="make room"):
            run.advance()
    assert regraft_json(repo, "resume", run.state.run)["status"] == "repaired"


def test_only_one_process_moves_a_run(make_repo):
    repo = make_repo(SHOP)
    with started(repo, Settings(), Watcher()) as run:
        assert "another process" in regraft_json(repo, "resume", run.state.run)["reason"]
        assert history.clean(0, waiting=True) == []
    with opened(run.state.run, Watcher()) as again:
        assert again.state == run.state


def test_cleaning_spares_recent_runs_and_waiting_patches(make_repo):
    repo = make_repo(SHOP)
    waiting, applied = regraft.repair(repo, model="none"), regraft.repair(repo, model="none", apply=True)
    assert history.clean(1, waiting=False) == []
    assert history.clean(0, waiting=False) == [applied.run]
    assert history.clean(0, waiting=True) == [waiting.run]
    assert home.run_paths() == []


def test_cleaning_removes_the_report_beside_a_run(make_repo):
    with started(make_repo(SHOP), Settings(), Watcher()) as run:
        path = run.store.path
    path.with_suffix(".html").write_text("the user's source")
    history.clean(0, waiting=False)
    assert list(path.parent.iterdir()) == []


def test_a_read_only_database_is_not_called_damaged(make_repo):
    with started(make_repo(SHOP), Settings(model="none"), Watcher()) as run:
        run.store._db.execute("PRAGMA query_only = ON")
        with pytest.raises(regraft.RegraftError, match="cannot be written"):
            run.advance()
