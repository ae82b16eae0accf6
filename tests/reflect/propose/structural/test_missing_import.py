import pytest

from regraft.reflect.propose.structural import candidates
from tests.reflect.propose.structural.running import repair, situation

CALLS_F = "from app.main import f\nassert f()"


@pytest.mark.parametrize(
    ("expression", "statement"),
    [
        ("math.sqrt(4)", "import math"),
        ("Decimal('1')", "from decimal import Decimal"),
        ("defaultdict(list) == {}", "from collections import defaultdict"),
        ("datetime.now()", "from datetime import datetime"),
        ("datetime.date(2020, 1, 1)", "import datetime"),
        ("time()", "from time import time"),
        ("time.time()", "import time"),
        ("urllib.parse.quote('a')", "import urllib.parse"),
        ("os.path.join('a', 'b')", "import os"),
        ("copy([1])", "from copy import copy"),
        ("double(1)", "from app.tools import double"),
        ("tools.double(1)", "from app import tools"),
        ("its.chain('a')", "import itertools as its"),
    ],
)
def test_finds_the_import_that_fits_the_use(make_repo, expression, statement):
    body = f"def f():\n    return {expression}\n"
    tools = "import itertools as its\n\n\ndef double(n):\n    return 2 * n\n"
    root = make_repo({"app/__init__.py": "", "app/tools.py": tools, "app/main.py": body, "test_it.py": CALLS_F})
    assert repair(root) == {"app/main.py": f"{statement}\n\n\n{body}"}


def test_defers_an_import_that_would_make_a_cycle(make_repo):
    root = make_repo(
        {
            "app/__init__.py": "",
            "app/main.py": "def f():\n    return g()\n",
            "app/other.py": "from .main import f\n\n\ndef g():\n    return f\n",
            "test_it.py": CALLS_F,
        }
    )
    assert repair(root) == {"app/main.py": "def f():\n    from .other import g\n\n    return g()\n"}


def test_restores_what_a_package_exported(make_repo):
    files = {"app/__init__.py": "from .core import a\n", "app/core.py": "a = 1\nb = 2\n"}
    root = make_repo({**files, "test_it.py": "from app import a, b"})
    assert repair(root) == {"app/__init__.py": "from .core import a, b\n"}


def test_sees_an_error_that_the_test_swallows(make_repo):
    test = "from main import f\ntry:\n    code = f()\nexcept Exception:\n    code = 1\nassert code == 0"
    root = make_repo({"main.py": "def f():\n    return math.floor(0.5)\n", "test_it.py": test})
    assert repair(root)["main.py"].startswith("import math\n")


def test_sees_an_error_that_another_wraps(make_repo):
    main = "def f():\n    try:\n        return math.pi\n    except Exception:\n        raise ValueError('no')\n"
    root = make_repo({"main.py": main, "test_it.py": "import main\nmain.f()"})
    assert repair(root)["main.py"].startswith("import math\n")


def test_has_nothing_to_say_of_a_wrong_value(make_repo):
    main = "try:\n    text = unicode\nexcept NameError:\n    text = str\n"
    assert (
        candidates(situation(make_repo({"main.py": main, "test_it.py": "import main\nassert main.text is int"}))) == []
    )


def test_never_edits_a_test(make_repo):
    assert candidates(situation(make_repo({"test_it.py": "assert math.pi"}))) == []
