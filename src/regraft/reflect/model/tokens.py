"""The token ledger's unit."""

from msgspec import Struct


class Tokens(Struct, frozen=True):
    """`prompt` counts every token sent, and `cached` is the part of it that was not computed again."""

    prompt: int = 0
    cached: int = 0
    completion: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.prompt + other.prompt, self.cached + other.cached, self.completion + other.completion)

    @property
    def worked(self) -> int:
        """Those that cost the model time: computed, or written."""
        return self.total - self.cached

    @property
    def total(self) -> int:
        return self.prompt + self.completion
