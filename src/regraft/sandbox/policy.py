"""What the tests may do. Only the user sets this, never the repo."""

from typing import Literal

from msgspec import Struct

BackendName = Literal["auto", "bubblewrap", "landlock", "sandbox-exec", "none"]


class Policy(Struct, frozen=True):
    backend: BackendName = "auto"
    network: bool = False
    # Names of environment variables to let through.
    variables: tuple[str, ...] = ()
    # Files and folders that tests may also read.
    paths: tuple[str, ...] = ()
    # For each process. No file may grow past it either.
    memory_mb: int = 4096
    # A test is hung after this much CPU time, unless an earlier run says how long it takes.
    test_seconds: float = 60.0
