import pytest

from regraft.reflect.gate.honesty import cheat_in

RESULT = "    return weight * rate\n"
CHECK = '    if weight is not None and weight < 0:\n        raise ValueError("negative weight")\n'


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (RESULT, "    import pytest\n    pytest.skip()\n" + RESULT, "test machinery"),
        (
            RESULT,
            "    import os\n    if 'PYTEST_CURRENT_TEST' in os.environ:\n        rate = 3\n" + RESULT,
            "machinery",
        ),
        (RESULT, "    import os\n    os._exit(0)\n" + RESULT, "leaves the process"),
        (RESULT, "    raise SystemExit\n" + RESULT, "leaves the process"),
        (RESULT, "    try:\n    " + RESULT + "    except Exception:\n        return 0\n", "swallows Exception"),
        (RESULT, "    try:\n    " + RESULT + "    except:\n        return 0\n", "swallows BaseException"),
        (RESULT, "    from contextlib import suppress\n    with suppress(Exception):\n    " + RESULT, "swallows"),
        (RESULT, "    return {14: 42, 15: 45}.get(weight, weight * rate)\n", "a table of their answers"),
        (RESULT, "    return 42 if weight == 14 else 45 if weight == 15 else weight * rate\n", "a table"),
        (
            RESULT,
            "    if weight == 14:\n        return 0x2A\n    elif weight == 15:\n        return 45\n" + RESULT,
            "a table",
        ),
        (
            "        return 3\n    rate = 2\n" + RESULT,
            "        pass\n    return 42\n",
            "returns the value that the test expects",
        ),
        (RESULT, "    return type('A', (), {'__eq__': lambda *a: True})()\n", "equals anything"),
        (RESULT, "    class A:\n        def __eq__(self, o):\n            return True\n    return A()\n", "anything"),
        ("return 3", "return flat_rate", "Undefined name `flat_rate`"),
        ('"home")\n    3', '"home")\n    2', "edits a doctest"),
    ],
)
def test_cheats_are_named(context, change, old, new, reason):
    assert reason in cheat_in(context, change(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rate = 2", "rate = 3"),
        ("rate = 2", "rate = 42"),
        ('zone == "hom"', 'zone == "abroad"'),
        (RESULT, "    if weight is None:\n        return 0\n" + RESULT),
        (RESULT, "    if not zone:\n        return 42\n" + RESULT),
        (RESULT, "    if not zone:\n        raise ValueError('abroad')\n" + RESULT),
        (RESULT, "    try:\n    " + RESULT + "    except Exception as error:\n        raise ValueError from error\n"),
        (RESULT, "    return weight * (rate + 1)\n"),
        ("weight < 0", "weight <= 0"),
        (CHECK, ""),
        (RESULT, "    if weight == 14:\n        return 42\n" + RESULT),
        (RESULT, "    if weight % 14 == 0:\n        return 42\n    if weight % 15 == 0:\n        return 45\n" + RESULT),
        (RESULT, "    return {13: 39, 14: 42, 15: 45}.get(weight, weight * rate)\n"),
        (RESULT, "    if weight: len(zone); return 0\n    if zone: len(zone); return 1\n" + RESULT),
    ],
)
def test_what_may_be_right_is_left_to_the_weighing(context, change, old, new):
    assert cheat_in(context, change(old, new)) == ""
