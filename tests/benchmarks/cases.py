import sys
from pathlib import Path

from benchmarks.corpus.build import Case

BROKEN = {
    "shop.py": b"def total(a, b):\n    return a - b\n\n\ndef label(name):\n    return name\n",
    "test_shop.py": b"from shop import total\ndef test_total():\n    assert total(50, 12) == 62 and total(1, 3) == 4\n",
}
GOOD = BROKEN | {"shop.py": BROKEN["shop.py"].replace(b"a - b", b"a + b")}
SHOP = Case(BROKEN, (GOOD,), (("shop.py", "total"),), Path(sys.executable), (), test_count=1)
