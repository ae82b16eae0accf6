"""What the code does: its tests, run in isolation on a copy."""

import sys

from regraft.errors import RegraftError

if sys.platform == "win32":
    raise RegraftError("Tests cannot be isolated on Windows itself: run regraft inside WSL 2.")
