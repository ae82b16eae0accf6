"""Small broken repos, and the command as a user runs it."""

import json
import os
import pty
import subprocess
import sys

from tests.scripted_server import fenced

TOTAL = "def total(price, shipping):\n    return price - shipping\n"
TEST_TOTAL = (
    "from shop import total\n\n\ndef test_total():\n    assert total(500, 120) == 620\n    assert total(30, 7) == 37\n"
)
SHOP = {"shop.py": TOTAL, "test_shop.py": TEST_TOTAL}
MENDED_TOTAL = TOTAL.replace("-", "+")

STOCK = {
    "stock.py": "def can_ship(have, want):\n    return have > want\n",
    "test_stock.py": "from stock import can_ship\n\n\ndef test_ship():\n"
    "    assert can_ship(2, 2) and can_ship(3, 2) and not can_ship(1, 2)\n",
}

# Its patch only deletes code, and so is doubted.
REVERSED = {
    "m.py": "def f(v):\n    v.reverse()\n    return v\n",
    "test_m.py": "from m import f\ndef test_f():\n    assert f([2, 1, 3]) == [2, 1, 3]\n",
}

# No small edit mends this one.
BANNER = {
    "banner.py": "def banner(words):\n    return str(words)\n",
    "test_banner.py": "from banner import banner\n\n\ndef test_banner():\n"
    "    assert banner(['pear', 'fig']) == 'FIG & PEAR'\n",
}
RIGHT_BANNER = fenced("def banner(words):\n    return ' & '.join(word.upper() for word in sorted(words))")
WRONG_BANNER = fenced("def banner(words):\n    return ', '.join(words)")


def command(*words):
    return [sys.executable, "-P", "-m", "regraft", *map(str, words)]


def regraft(repo, *words, **options):
    return subprocess.run(command(*words), cwd=repo, capture_output=True, text=True, input="", **options)


def regraft_json(repo, name, *words):
    return json.loads(regraft(repo, name, "--json", *words).stdout)


def contents(repo):
    return {str(path.relative_to(repo)): path.read_bytes() for path in repo.rglob("*") if path.is_file()}


def at_a_terminal(repo, typed, *words, exit_code=0, **variables):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"} | variables
    process = subprocess.Popen(command(*words), cwd=repo, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    os.write(ours, typed.encode())
    seen = b""
    with os.fdopen(ours, "rb", buffering=0) as screen:
        try:
            while chunk := screen.read(4096):
                seen += chunk
        except OSError:
            pass  # how Linux says that the other side has closed
    assert process.wait() == exit_code
    return seen.decode()


def offered(result):
    """The run's best patch, believed or not."""
    return result.doubted.diff if result.doubted else result.diff


def git(repo, *words):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *settings, *map(str, words)], cwd=repo, capture_output=True, text=True).stdout.strip()


def commit(repo, message="Start"):
    git(repo, "init", "-q", "-b", "main")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", message, "--allow-empty")
    return git(repo, "rev-parse", "HEAD")


def edit(repo, path, old, new):
    data = (repo / path).read_bytes()
    assert old.encode() in data
    (repo / path).write_bytes(data.replace(old.encode(), new.encode()))
