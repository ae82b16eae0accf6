import pytest

from regraft.reflect.propose.structural import candidates
from tests.reflect.propose.structural.running import repair, situation

APP = {
    "app/__init__.py": "",
    "app/util/__init__.py": "",
    "app/util/strings.py": "def shout(s):\n    return s.upper()\n",
    "app/numbers.py": "def double(n):\n    return 2 * n\n",
    "test_it.py": "from app.main import LOUD\nassert LOUD == 'A'",
}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from app.helpers import shout\nLOUD = shout", "from app.util.strings import shout\nLOUD = shout"),
        ("from .helpers import shout as s\nLOUD = s", "from .util.strings import shout as s\nLOUD = s"),
        ("import app.helpers\nLOUD = app.helpers.shout", "import app.util.strings\nLOUD = app.util.strings.shout"),
        ("import app.helpers as h\nLOUD = h.shout", "import app.util.strings as h\nLOUD = h.shout"),
        ("from . import helpers\nLOUD = helpers.shout", "from .util import strings\nLOUD = strings.shout"),
        ("from .helpers import *\nLOUD = shout", "from .util.strings import *\nLOUD = shout"),
        ("from app.tools.strings import shout\nLOUD = shout", "from app.util.strings import shout\nLOUD = shout"),
        ("from ..util.strings import shout\nLOUD = shout", "from .util.strings import shout\nLOUD = shout"),
        ("from strings import shout\nLOUD = shout", "from app.util.strings import shout\nLOUD = shout"),
        (
            "from .helpers import double, shout\nLOUD = shout",
            "from .numbers import double\nfrom .util.strings import shout\nLOUD = shout",
        ),
        (
            "from . import helpers\nstrings = 1\nLOUD = helpers.shout",
            "from .util import strings as helpers\nstrings = 1\nLOUD = helpers.shout",
        ),
    ],
)
def test_follows_the_module(make_repo, before, after):
    root = make_repo({**APP, "app/main.py": f"{before}('a')\n"})
    assert repair(root) == {"app/main.py": f"{after}('a')\n"}


def test_follows_it_in_untested_files_too(make_repo):
    main = "from app.helpers import shout\nLOUD = shout('a')\n"
    lazy = "def f():\n    from ..helpers import shout\n"
    changed = repair(make_repo({**APP, "app/main.py": main, "app/util/lazy.py": lazy}))
    assert changed["app/util/lazy.py"] == "def f():\n    from .strings import shout\n"


@pytest.mark.parametrize("package", ["yaml", "rarepackage"])
def test_leaves_a_package_that_is_not_installed(make_repo, package):
    files = {"main.py": f"import {package}\n{package}.safe_load('')\n", "other.py": "def load():\n    pass\n"}
    assert candidates(situation(make_repo({**files, "test_it.py": "import main"}))) == []
