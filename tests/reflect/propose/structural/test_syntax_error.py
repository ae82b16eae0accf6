import pytest

from tests.reflect.propose.structural.running import repair

GOOD = '''\
def first(items, limit):
    """Those below the limit."""
    kept = sorted(items)  # a copy
    names = [
        len("a"),
        len("b"),
    ]
    if max(kept) == limit:
        print("at the limit", names)
        kept.pop()
    else:
        kept = kept[:limit]
    return kept


def second():
    """Nothing."""
    return {"a": 1, "b": 2}
'''


@pytest.mark.parametrize(
    "slips",
    [
        [("limit):", "limit)")],
        [("else:", "else")],
        [("sorted(items)", "sorted(items")],
        [("max(kept)", "max(kept")],
        [("    ]\n", "")],
        [("kept.pop()", "kept.pop())")],
        [("kept[:limit]", "kept[:limit)")],
        [('limit", names', "limit, names")],
        [('limit."""', "limit.")],
        [("== limit", "= limit")],
        [('print("at the limit", names)', 'print "at the limit", names')],
        [('len("a"),', 'len("a")')],
        [('1, "b"', '1 "b"')],
        [("(items, limit)", "(items limit)")],
        [("    return kept", "   return kept")],
        [("        kept.pop", "          kept.pop")],
        [("        kept = kept", "    kept = kept")],
        [("    return kept", "return kept")],
        [("        kept.pop", "\tkept.pop")],
        [("limit):", "limit)"), ("else:", "else"), ("== limit", "= limit")],
    ],
    ids=lambda slips: " and ".join(wrong.strip() for _, wrong in slips),
)
def test_gives_back_the_file_as_it_was(make_repo, slips):
    broken = GOOD
    for right, wrong in slips:
        broken = broken.replace(right, wrong)
    root = make_repo({"main.py": broken.encode(), "test_it.py": "import main\nassert main.first([1], 1) == []"})
    assert repair(root) == {"main.py": GOOD}


def test_pasted_code_gets_plain_characters_and_its_strings_keep_theirs(make_repo):
    good = 'def f(n):\n    word = "it\u2019s\u00a0\u2013"\n    # \u201cso\u201d\n    return word, n - 1\n'
    pasted = good.replace("    ", "\u00a0" * 4).replace('= "', "= \u201c").replace('"', "\u201d").replace("-", "\u2013")
    root = make_repo({"main.py": pasted.encode(), "test_it.py": "import main\nassert main.f(1)[1] == 0"})
    assert repair(root) == {"main.py": good}
