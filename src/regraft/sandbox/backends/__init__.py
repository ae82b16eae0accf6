"""The ways to confine a process. Each turns a command into one that runs in a `Jail`."""
