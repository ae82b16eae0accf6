"""What stands in for the model where there is none to ask."""

from regraft.errors import RegraftError
from regraft.reflect.model.protocol import Chat, Reply, Request


class NoModel:
    name = "none"
    is_served = can_branch = is_capable = can_think = can_fill = False

    def fetch(self) -> None: ...

    def close(self) -> None: ...

    def pace(self) -> None: ...

    def context(self) -> int:
        return 0

    def count(self, chat: Chat) -> int:
        return 0

    def answer(self, request: Request) -> Reply:
        raise RegraftError("A proposer asked the model, and its terms do not say that it does.")
