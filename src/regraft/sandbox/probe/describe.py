"""A script that prints what the sandbox must know of an interpreter. Even a Python that is too old can run it."""

import glob
import json
import os
import site
import sys


def path_entries():  # type: ignore[no-untyped-def]
    """`site` drops a folder that a .pth file names if it is not there, and in the sandbox none is yet."""
    entries = list(sys.path)
    for folder in (entry for entry in sys.path if entry.endswith("-packages")):
        for name in sorted(glob.glob(glob.escape(folder) + "/*.pth")):  # noqa: PTH207
            with open(name, "rb") as file:  # noqa: PTH123
                lines = [line.strip() for line in file.read().decode("utf-8-sig", "replace").splitlines()]
            folders = [line for line in lines if line and not line.startswith(("#", "import ", "import\t"))]
            entries += [os.path.normpath(os.path.join(folder, line)) for line in folders]  # noqa: PTH118
    return sorted(set(entries), key=entries.index)


def has_pytest():  # type: ignore[no-untyped-def]
    from importlib.util import find_spec

    return find_spec("pytest") is not None


if __name__ == "__main__":
    del sys.path[0]
    # setuptools' editable installs keep their folders in a finder, and off sys.path.
    finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
    facts = {
        "executable": sys.executable,
        "version": sys.version_info[:2],
        "tag": getattr(getattr(sys, "implementation", None), "cache_tag", ""),
        "prefixes": [sys.prefix, getattr(sys, "base_prefix", sys.prefix), sys.exec_prefix],
        "path": path_entries(),  # type: ignore[no-untyped-call]
        "editable": [folder for finder in finders for folder in getattr(finder, "MAPPING", {}).values()],
        "user_base": site.getuserbase(),
        "has_pytest": sys.version_info >= (3, 9) and has_pytest(),  # type: ignore[no-untyped-call]
    }
    sys.stdout.write("\n" + json.dumps(facts))
    if sys.version_info >= (3, 9):  # noqa: UP036
        import py_compile

        # The probe's folder is read-only in the sandbox, so its bytecode is made now.
        for entry in os.scandir(sys.argv[1]):
            if entry.name.endswith(".py"):
                py_compile.compile(entry.path)
