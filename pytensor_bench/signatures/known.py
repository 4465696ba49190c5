"""Signatures that are known, and which of them hold for another revision without a look."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import msgspec

from pytensor_bench.model.signature import Signature, changed
from pytensor_bench.system import cache
from pytensor_bench.system.storage import write_bytes_atomically

# A digest for each definition in PyTensor's source.
Outline = Mapping[str, str]
_LOOKED_AT = 3


@dataclass
class Known:
    """The signatures of one source."""

    outline: Outline
    signatures: dict[str, Signature] = field(default_factory=dict)

    def holding_for(self, outline: Outline) -> dict[str, Signature]:
        """A series that ran none of the edited code would do all the same again."""
        edited = changed(self.outline, outline)
        files = {name for name in edited if "::" not in name}
        # No trace shows who reads such a file.
        if any(not file.endswith(".py") for file in files):
            return {}
        # A new module can be found by code that looked for it in vain before.
        edited |= {_package_of(file, self.outline) for file in files - self.outline.keys()}
        return {name: s for name, s in self.signatures.items() if edited.isdisjoint(s.read)}


class SignatureCache:
    def __init__(self, setting: str, is_kept: bool) -> None:
        """`setting` stands for all but PyTensor's source: the packages, the machine, the suite."""
        self._folder = cache.root() / "signatures" / setting if is_kept else None
        self._recent: dict[str, Known] = {}

    def find(self, outline: Outline, wanted: set[str]) -> dict[str, Signature]:
        """All that is known to hold for the source, having looked until `wanted` is among it."""
        found: dict[str, Signature] = {}
        for known in self._candidates(_key(outline)):
            found = known.holding_for(outline) | found
            if wanted <= found.keys():
                break
        return found

    def keep(self, outline: Outline, signatures: dict[str, Signature]) -> None:
        key = _key(outline)
        earlier = self._recent.pop(key, None)
        self._remember(key, Known(outline, signatures))
        if self._folder and not (earlier and earlier.signatures.keys() >= signatures.keys()):
            write_bytes_atomically(self._folder / key, _encoded(self._recent[key]))

    def _candidates(self, key: str) -> Iterator[Known]:
        if own := self._recent.get(key) or self._read(key):
            self._remember(key, own)
            yield own
        yield from [known for other, known in reversed(self._recent.items()) if other != key]
        for path in self._newest():
            if path.name not in self._recent and (known := self._read(path.name)):
                yield known

    def _remember(self, key: str, known: Known) -> None:
        self._recent = dict([*self._recent.items(), (key, known)][-_LOOKED_AT - 1 :])

    def _newest(self) -> list[Path]:
        paths = self._folder.glob("[!.]*") if self._folder else ()
        return sorted(paths, key=lambda path: -path.stat().st_mtime)[:_LOOKED_AT]

    def _read(self, key: str) -> Known | None:
        if not self._folder:
            return None
        try:
            outline, stored = msgspec.msgpack.decode(
                zlib.decompress((self._folder / key).read_bytes())
            )
        except (OSError, ValueError, zlib.error, msgspec.DecodeError):
            return None
        names = list(outline)
        return Known(
            outline,
            {
                name: Signature(parts, digest, read=frozenset(map(names.__getitem__, read)))
                for name, (parts, digest, read) in stored.items()
            },
        )


def _encoded(known: Known) -> bytes:
    place = {name: position for position, name in enumerate(known.outline)}
    stored = {
        name: (each.parts, each.digest, sorted(map(place.__getitem__, each.read)))
        for name, each in known.signatures.items()
    }
    return zlib.compress(msgspec.msgpack.encode((known.outline, stored)), 1)


def _key(outline: Outline) -> str:
    return cache.digest(msgspec.msgpack.encode(outline, order="sorted"))


def _package_of(file: str, outline: Outline) -> str:
    packages = (f"{folder}/__init__.py" for folder in PurePosixPath(file).parents)
    return next((name for name in packages if name in outline), "pytensor/__init__.py")
