import subprocess

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from regraft.asg.diff import FileChange, exact_diff, readable_diff
from regraft.asg.patch import patched, rebased, replace_lines
from regraft.asg.source import Edit, Source

CLEAN = "# coding: {}\ndef café(a):\n    return 'é' * a - 1  # fin\n"
SAVED = {
    "lf": lambda text: text.format("utf-8").encode(),
    "crlf": lambda text: text.format("utf-8").replace("\n", "\r\n").encode(),
    "cr": lambda text: text.format("utf-8").replace("\n", "\r").encode(),
    "bom": lambda text: text.format("utf-8").encode("utf-8-sig"),
    "latin-1": lambda text: text.format("latin-1").encode("latin-1"),
    "no final newline": lambda text: text.format("utf-8").rstrip().encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_an_edit_keeps_the_way_the_file_was_saved(save):
    source = Source("a.py", save(CLEAN))
    minus, start = source.code.index(b"- 1"), source.code.index(b"return")
    edits = [Edit("a.py", minus, minus + 1, "+"), Edit("a.py", start, start, "è = 0\n    ")]
    assert source.edited(edits).data == save(CLEAN.replace("- 1", "+ 1").replace("return", "è = 0\n    return"))


def test_mixed_endings_stay_mixed():
    source = Source("a.py", b"a = 1\r\nb = 2\nc = 3\r\n")
    assert source.edited(replace_lines(source, 1, 3, "a = 1\nb = 5\nc = 3\n")).data == b"a = 1\r\nb = 5\nc = 3\r\n"


def test_overlapping_edits_and_text_outside_the_encoding_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        Source("a.py", b"abcdef").edited([Edit("a.py", 0, 3, ""), Edit("a.py", 2, 4, "")])
    with pytest.raises(ValueError, match="latin-1"):
        Source("a.py", b"# coding: latin-1\n").edited([Edit("a.py", 18, 18, "'€'")])


lines = st.lists(st.sampled_from(["a\n", "é\n", "\n", "    c\n"]), min_size=1, max_size=8).map("".join)


@given(lines, lines)
def test_replacing_all_lines_gives_the_new_text(old, new):
    source = Source("a.py", old.replace("\n", "\r\n").encode())
    assert source.edited(replace_lines(source, 1, old.count("\n"), new)).data == new.replace("\n", "\r\n").encode()


@st.composite
def patches(draw, size):
    cuts = sorted(draw(st.lists(st.integers(0, size), min_size=4, max_size=4, unique=True)))
    return tuple(
        Edit("a.py", *span, draw(st.text("XY", max_size=4))) for span in (cuts[:2], cuts[2:]) if span[1] - span[0] < 9
    )


@given(st.data())
def test_patches_that_do_not_touch_give_the_same_code_in_either_order(data):
    sources = {"a.py": Source("a.py", bytes(range(65, 125)))}
    first = data.draw(patches(60))
    between = sources | patched(sources, first)
    second = data.draw(patches(len(between["a.py"].code)))
    swapped = rebased(first, second)
    assume(swapped)
    other_between = sources | patched(sources, swapped[0])
    assert other_between | patched(other_between, swapped[1]) == between | patched(between, second)


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_git_applies_the_exact_diff(save, make_repo):
    change = FileChange("my pkg/é.py", save(CLEAN), save(CLEAN.replace("- 1", "+ 1")))
    repo = make_repo({change.path: change.before})
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=exact_diff([change]), cwd=repo, check=True)
    assert (repo / change.path).read_bytes() == change.after
    assert "+    return 'é' * a + 1  # fin\n" in readable_diff([change])
