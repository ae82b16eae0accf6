from dataclasses import replace

from benchmarks import locating, locating_set_up
from tests.benchmarks.cases import SHOP

SOUND = {
    "shop.py": b"""\
def doubled(price):
    return price * 2


BASE = 5
UNUSED = 7
PRICE = doubled(BASE)


def total(count):
    return count * PRICE + 1
""",
    "test_shop.py": b"from shop import total\nEXPECTED = 21\ndef test_total():\n    assert total(2) == EXPECTED\n",
}


def test_faults_go_into_code_that_runs_on_import_and_count_only_if_a_test_notices(tmp_path, monkeypatch):
    monkeypatch.setattr(locating, "CACHE", tmp_path)
    monkeypatch.setattr(locating_set_up, "build", lambda _: replace(SHOP, fixed=(SOUND,)))
    rows = locating_set_up.measure({"package": "shop"}, reuse=False)
    assert [(row["kind"], row["fault"].rpartition("-")[0]) for row in rows] == [
        ("variable", "shop.BASE"),
        ("function", "shop.doubled"),
    ]
    assert locating_set_up.total(rows)["regraft"][-1] == 100
