from regraft.asg.surgery.performing import edit_spans
from regraft.reflect.gate.screening import Screening
from regraft.reflect.gate.verdict import preference
from regraft.reflect.propose.candidate import Candidate


def spans(patch, summary, support):
    return Candidate(edit_spans(patch), summary, support)


def screened(context, *candidates, seen=()):
    screening = Screening(context, candidates, seen, ())
    while screening.waiting:
        screening.try_next()
    return screening


def code_of(context, finalist):
    return context.files_after(finalist.repair.patch)["post.py"].decode()


def test_screening_goes_on_past_the_first_patch_that_passes(context, change):
    screening = screened(
        context,
        spans(change("* rate", "* (rate | 1)"), "lucky", 0.9),
        spans(change("rate = 2", "rate = 4"), "wrong", 0.8),
        spans(change("* rate", "* (rate + 1)"), "longer", 0.01),
        spans(change("rate = 2", "rate = 3"), "right", 0.01),
    )
    assert [f.repair.summary for f in sorted(screening.finalists, key=preference)] == ["lucky", "right", "longer"]


def test_a_cheat_that_passes_is_refused_with_its_diff(context, change):
    patch = change("weight * rate", "{14: 42, 15: 45}.get(weight, weight * rate)")
    screening = screened(context, spans(patch, "", 1))
    (refusal,) = screening.refused
    assert (screening.finalists, "+    return {14: 42" in refusal.diff, "table" in refusal.reason) == ([], True, True)


def test_a_candidate_is_never_tried_twice(context, change):
    wrong = spans(change("rate = 2", "rate = 4"), "", 1)
    first = screened(context, wrong, wrong)
    assert len(first.tried) == 1
    assert screened(context, wrong, seen=first.tried).tried == []


def test_tests_are_never_edited(context, change):
    screening = screened(context, spans(change("== 42", "== 28", "test_post.py"), "", 1))
    assert (screening.tried, screening.verdict) == ([], "it edits tests or their configuration")


def test_a_patch_that_breaks_a_covering_test_is_turned_down(context, change):
    screening = screened(context, spans(change("weight * rate", "(weight or 1) * (rate + 1)"), "", 1))
    assert not screening.finalists
    assert screening.verdict.startswith("it breaks test_post.py::test_")


def test_a_later_assertion_failing_is_progress_and_no_repair(context, change):
    (finalist,) = screened(
        context, spans(change("weight * rate", "weight * rate + (weight and 7 * rate)"), "", 1)
    ).finalists
    assert (finalist.mends, finalist.complete) == ((), False)


def test_a_branch_that_no_test_needs_is_kept(context, change):
    patch = change("    rate = 2\n", "    if zone == 'moon':\n        return None\n    rate = 2\n") + change(
        "* rate", "* (rate + 1)"
    )
    (finalist,) = screened(context, spans(patch, "", 1)).finalists
    assert finalist.repair.patch == patch


def test_an_edit_to_an_unrelated_function_is_cut(context, change):
    (finalist,) = screened(context, spans(change("rate = 2", "rate = 3") + change("upper", "lower"), "", 1)).finalists
    assert finalist.repair.patch == change("rate = 2", "rate = 3")


def test_code_made_unreachable_is_removed(context, change):
    patch = change("rate = 2\n", "rate = 2\n    return weight * (rate + 1)\n")
    (finalist,) = screened(context, spans(patch, "", 1)).finalists
    assert "    rate = 2\n    return weight * (rate + 1)\n\ndef label" in code_of(context, finalist)
