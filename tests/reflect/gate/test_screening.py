from regraft.reflect.gate.screening import Screening
from regraft.reflect.gate.verdict import preference
from regraft.reflect.propose.candidate import Candidate


def screened(ground, *candidates, seen=()):
    screening = Screening(ground, candidates, seen, ())
    while screening.waiting:
        screening.try_next()
    return screening


def code_of(ground, finalist):
    return ground.files_after(finalist.candidate.patch)["post.py"].decode()


def test_the_undoubted_best_supported_patch_comes_first(ground, change):
    screening = screened(
        ground,
        Candidate(change("* rate", "* (rate | 1)"), "doubted", 0.9, "blind"),
        Candidate(change("rate = 2", "rate = 4"), "wrong", 0.8),
        Candidate(change("* rate", "* (rate + 1)"), "longer", 0.7),
        Candidate(change("rate = 2", "rate = 3"), "right", 0.7),
    )
    assert [f.candidate.summary for f in sorted(screening.finalists, key=preference)] == ["right", "longer", "doubted"]


def test_a_candidate_is_never_tried_twice(ground, change):
    wrong = Candidate(change("rate = 2", "rate = 4"), "", 1)
    first = screened(ground, wrong, wrong)
    assert len(first.tried) == 1
    assert screened(ground, wrong, seen=first.tried).tried == []


def test_tests_are_never_edited(ground, change):
    screening = screened(ground, Candidate(change("== 42", "== 28", "test_post.py"), "", 1))
    assert (screening.tried, screening.verdict) == ([], "it edits tests or their configuration")


def test_a_patch_that_breaks_a_covering_test_is_turned_down(ground, change):
    screening = screened(ground, Candidate(change("weight * rate", "(weight or 1) * (rate + 1)"), "", 1))
    assert not screening.finalists
    assert screening.verdict.startswith("it breaks test_post.py::test_")


def test_a_later_assertion_failing_is_progress_and_no_repair(ground, change):
    (finalist,) = screened(
        ground, Candidate(change("weight * rate", "weight * rate + (weight and 7 * rate)"), "", 1)
    ).finalists
    assert (finalist.mends, finalist.complete) == ((), False)


def test_needless_hunks_are_cut(ground, change):
    patch = change("negative weight", "bad") + change("rate = 2", "rate = 3")
    (finalist,) = screened(ground, Candidate(patch, "", 1)).finalists
    assert finalist.candidate.patch == change("rate = 2", "rate = 3")


def test_code_made_unreachable_is_removed(ground, change):
    patch = change("rate = 2\n", "rate = 2\n    return weight * (rate + 1)\n")
    (finalist,) = screened(ground, Candidate(patch, "", 1)).finalists
    assert code_of(ground, finalist).endswith("    rate = 2\n    return weight * (rate + 1)\n")
