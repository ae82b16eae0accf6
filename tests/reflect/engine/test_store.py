import secrets
import shutil
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regraft
from regraft.reflect.engine import history, home
from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.parts import Packer, Unpacker
from regraft.reflect.engine.run import Watcher, opened, started
from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Spent, State, Version
from regraft.reflect.engine.store import Store
from regraft.reflect.report.result import result_of
from tests.repos import BANNER, RIGHT_BANNER, SHOP, contents, regraft_json
from tests.repos import regraft as run_command
from tests.scripted_server import scripted_server

# Written by the release that brought in each format. Never write one again: add the next beside it.
FIXTURES = sorted(Path(__file__).parent.glob("format-*.db"))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_a_database_of_every_released_format_opens_whole(fixture, tmp_path):
    with Store(Path(shutil.copy(fixture, tmp_path))) as store:
        states = [store.state(entry.step) for entry in store.ledger()]
        result = result_of(states[-1], store)
        outcomes = [store.outcome(version.outcome) for version in states[-1].versions]
    assert (result.status, result.decision, result.answers) == ("repaired", "waiting", 2)
    assert "+    return price + shipping\n" in result.diff
    assert [len(outcome.failing) for outcome in outcomes] == [2, 1, 0]


def format_1_run(make_repo, last_step, name="repo"):
    """The fixture, cut off after a step, as a run of a repo that is here."""
    repo = make_repo(SHOP | BANNER, name)
    path = Path(shutil.copy(FIXTURES[0], home.new_run_path(repo)))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM steps WHERE step > ?", (last_step,))
        update = "UPDATE steps SET state = json_set(state, '$.run', ?, '$.repo', ?, '$.settings.python', ?)"
        database.execute(update, (path.stem, str(repo), sys.executable))
    return repo, path


def test_a_run_of_format_1_shows_reports_applies_and_undoes(make_repo):
    repo, path = format_1_run(make_repo, 30)
    stored, before = path.read_bytes(), contents(repo)
    shown = regraft_json(repo, "show", path.stem)
    assert run_command(repo, "report", path.stem).returncode == 0
    assert path.read_bytes() == stored
    assert regraft_json(repo, "approve", path.stem)["applied"]
    assert "price + shipping" in (repo / "shop.py").read_text()
    undone = regraft_json(repo, "undo", path.stem)
    assert (contents(repo), undone["steps"][:30], undone["plan"]) == (before, shown["steps"], shown["plan"])


# With candidates waiting, with a finalist, and with one repair kept.
@pytest.mark.parametrize("last_step", [12, 13, 16])
def test_a_run_of_format_1_resumes_and_forks(make_repo, last_step):
    repo, path = format_1_run(make_repo, last_step)
    with scripted_server([RIGHT_BANNER]) as server:
        for words in (["--from", last_step], []):
            resumed = regraft_json(repo, "resume", path.stem, "--model", server.url, *words)
            assert (resumed["status"], resumed["mended"]) == ("repaired", 2)


@given(st.lists(st.lists(st.text(max_size=150), max_size=300), max_size=3))
def test_what_is_stored_in_parts_comes_back_whole(lists):
    parts = []
    packer = Packer(lambda _, data: parts.append(data) or len(parts) - 1)
    states = [
        State("$", "repo", Settings(), versions=(Version(0, "", {"$": "", "$+": ""}),), seen=tuple(seen))
        for seen in lists
    ]
    numbers = [packer.number_of(state) for state in states]
    assert [msgspec.convert(Unpacker(parts.__getitem__).part(number), State) for number in numbers] == states


def test_a_step_stores_only_what_is_new(make_repo):
    failures = {f"test_{n}": secrets.token_hex(40) for n in range(400)}
    with started(make_repo(SHOP), Settings(), Watcher()) as run:
        for number in range(200):
            run.record(
                "step", Change("", versions=(Version(number, "", dict(failures)),), seen=(secrets.token_hex(8),))
            )
        assert run.store.state() == run.state
        assert run.store.path.stat().st_size < 500_000


def test_the_reducer_adds_replaces_and_leaves_alone():
    state = State("run", "repo", Settings(), versions=(Version(0, "a", {}),), stop="why", spent=Spent(answers=1))
    after = merged(state, Change("", versions=(Version(1, "c", {}), Version(0, "b", {})), spent=Spent(answers=2)))
    assert ([version.outcome for version in after.versions], after.spent.answers, after.stop) == (["b", "c"], 3, "why")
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
        run.store._db.execute("PRAGMA max_page_count = 1")
        # The error is saved as the run's ending if there is still room for that.
        with suppress(regraft.RegraftError):
            run.advance()
        assert not run.state.ending or "make room" in run.state.ending.reason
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
