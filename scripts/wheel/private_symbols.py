"""Keeps the wheel's C++ library apart from the system's, in a process that has both.

A new file name is not enough, as the loader binds a symbol by its name and version:

- Another module may load the system's library globally, as PyTorch does. Ours would
  then get half of its functions from there. So `GLIBCXX_3.4` becomes `glibcxx_3.4`,
  both where it is defined and where it is needed. No system has such a version.
- A "unique" symbol has one definition in a whole process, whatever its version. The two
  libraries would share the numbers of their locales' facets, and two copies of Abseil
  their statics. So those symbols become weak.
"""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

from elftools.elf.elffile import ELFFile

VERSIONS = (b"GLIBCXX_", b"CXXABI_", b"GCC_")
SYMBOL_BYTES, INFO_AT = 24, 4
UNIQUE, WEAK = 10, 2


def word(data: bytearray, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")


def chain(data: bytearray, at: int, link_at: int) -> Iterator[int]:
    """The records of a list, each of which holds the distance to the next."""
    yield at
    while distance := word(data, at + link_at):
        at += distance
        yield at


def places_of_versions(
    data: bytearray, kind: str, at: int
) -> Iterator[tuple[int, int]]:
    """For each version in a section, where its hash and its name's offset are."""
    if kind == "SHT_GNU_verdef":
        for definition in chain(data, at, 16):
            yield definition + 8, definition + word(data, definition + 12)
    elif kind == "SHT_GNU_verneed":
        for library in chain(data, at, 12):
            for need in chain(data, library + word(data, library + 8), 12):
                yield need, need + 8


def elf_hash(name: bytes) -> int:
    result = 0
    for byte in name:
        result = (result << 4) + byte
        result = (result ^ (result >> 24 & 0xF0)) & 0x0FFFFFFF
    return result


def make_private(binary: Path) -> None:
    original = binary.read_bytes()
    data, elf = bytearray(original), ELFFile(io.BytesIO(original))
    for section in elf.iter_sections():
        kind, start = section["sh_type"], section["sh_offset"]
        if kind == "SHT_DYNSYM":
            for at in range(start + INFO_AT, start + section["sh_size"], SYMBOL_BYTES):
                if data[at] >> 4 == UNIQUE:
                    data[at] = WEAK << 4 | data[at] & 0xF
        for hash_at, offset_at in places_of_versions(data, kind, start):
            at = elf.get_section(section["sh_link"])["sh_offset"] + word(
                data, offset_at
            )
            name = original[at : original.index(0, at)]
            if name.startswith(VERSIONS):
                data[at : at + len(name)] = name.lower()
                struct.pack_into("<I", data, hash_at, elf_hash(name.lower()))
    binary.write_bytes(data)
