"""A value as parts that are each stored once. A step changes little of the state, so its checkpoint shares the rest.

A part is JSON, in which `{"$": 7}` stands for part 7, and `{"$+": [...]}` for the lists in it, joined.
"""

import zlib
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from typing import Any

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import fields

# Less than this stays where it is, as a reference would save nothing.
_SMALLEST_PART = 100
# A list that grows is cut into runs of this many items, of which only the last is new.
_RUN = 16
_MOST_REMEMBERED = 50_000


class Packer:
    def __init__(self, keep: Callable[[bytes, bytes], int]) -> None:
        """`keep` is given a part's digest and its data, and gives its number."""
        self._keep = keep
        # By identity: the state is frozen. Each holds its value, so that no other can take its address.
        self._packed: dict[int, tuple[object, Any]] = {}
        self._numbers: dict[bytes, int] = {}

    def number_of(self, value: object) -> int:
        if len(self._packed) > _MOST_REMEMBERED:
            self._packed.clear()
        return self._stored(msgspec.json.encode(self._pack(value)))

    def _pack(self, value: object) -> Any:
        if value is None or isinstance(value, int | float) or (isinstance(value, str) and len(value) < _SMALLEST_PART):
            return value
        if id(value) not in self._packed:
            self._packed[id(value)] = value, self._shared(self._contents(value))
        return self._packed[id(value)][1]

    def _contents(self, value: object) -> Any:
        if isinstance(value, Struct):
            config = value.__struct_config__
            tag = {config.tag_field: config.tag} if config.tag_field else {}
            named = ((name, getattr(value, own)) for own, name in _names(type(value)))
            return tag | {name: self._pack(item) for name, item in named if item is not UNSET}
        if isinstance(value, tuple):
            return self._in_runs([self._pack(item) for item in value])
        if isinstance(value, dict):
            return {key: self._pack(item) for key, item in value.items()}
        return value

    def _in_runs(self, items: list[Any]) -> Any:
        if len(items) <= _RUN:
            return items
        return {"$+": self._in_runs([self._shared(items[at : at + _RUN]) for at in range(0, len(items), _RUN)])}

    def _shared(self, contents: Any) -> Any:
        data = msgspec.json.encode(contents)
        return contents if len(data) < _SMALLEST_PART else {"$": self._stored(data)}

    def _stored(self, data: bytes) -> int:
        digest = blake2b(data, digest_size=12).digest()
        if digest not in self._numbers:
            self._numbers[digest] = self._keep(digest, zlib.compress(data))
        return self._numbers[digest]


class Unpacker:
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self._parts: dict[int, Any] = {}

    def part(self, number: int) -> Any:
        """As JSON's own types. Parts are shared, so the result must not be changed."""
        if number not in self._parts:
            self._parts[number] = self._unpack(msgspec.json.decode(zlib.decompress(self._read(number))))
        return self._parts[number]

    def _unpack(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._unpack(item) for item in value]
        if not isinstance(value, dict):
            return value
        if isinstance(value.get("$"), int):
            return self.part(value["$"])
        if isinstance(value.get("$+"), list | dict):
            return [item for run in self._unpack(value["$+"]) for item in run]
        return {key: self._unpack(item) for key, item in value.items()}


@cache
def _names(kind: type[Struct]) -> list[tuple[str, str]]:
    """Each field's, in Python and in JSON."""
    return [(field.name, field.encode_name) for field in fields(kind)]
