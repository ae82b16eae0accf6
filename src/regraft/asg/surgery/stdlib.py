"""The names that the standard library offers."""

import subprocess
import sys
from functools import cache

import msgspec

# Where two modules offer a name, the earlier is more likely the one meant.
_MODULES = """
    typing collections dataclasses functools itertools pathlib datetime decimal fractions enum abc contextlib math
    collections.abc copy random time os.path os sys re json io string textwrap operator heapq bisect statistics types
    urllib.parse warnings inspect logging uuid hashlib base64 struct threading queue tempfile shutil glob fnmatch
    subprocess csv pprint numbers weakref gettext calendar zoneinfo argparse configparser difflib unicodedata html
    html.parser importlib importlib.metadata importlib.util traceback secrets binascii codecs array shlex getpass
    graphlib ipaddress contextvars timeit zipfile pickle socket http email.utils email.message urllib.request
    urllib.error xml.etree.ElementTree concurrent.futures asyncio multiprocessing ast tokenize keyword
""".split()  # noqa: SIM905
_LISTING = """
import importlib, json, sys
found = {}
for name in sys.argv[1:]:
    try:
        module = importlib.import_module(name)
    except ImportError:
        continue
    public = [n for n, value in vars(module).items() if n[0] != "_" and not isinstance(value, type(sys))]
    found[name] = getattr(module, "__all__", public)
print(json.dumps(found))
"""


@cache
def standard_names() -> dict[str, frozenset[str]]:
    """The public names of the modules that people import names from, the most used first."""
    # An isolated interpreter, so that a file of the repo named like one of these modules cannot run in its place.
    command = [sys.executable, "-I", "-S", "-W", "ignore", "-c", _LISTING, *_MODULES]
    listing = subprocess.run(command, capture_output=True, check=True).stdout
    return msgspec.json.decode(listing, type=dict[str, frozenset[str]])
