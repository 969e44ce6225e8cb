"""Zeros what is never read in the kit's libraries, so that they pack well."""

import re
import struct
from itertools import pairwise
from pathlib import Path

# Collations, transliterations, units, time zones, the names of characters, the
# formats of regions, and the names of regions in any language but English. The kit's
# text also needs no legacy encoding, and no dictionary to find its words. Spelling
# numbers out needs each language's formats and currencies.
UNUSED_LOCALE_DATA = re.compile(
    rb"icudt\w+/((coll|translit|unit|zone)/|unames|[\w,/-]+\.(cnv|dict)\0"
    rb"|(region/(?!en\.|res_index)[a-z]{2,3}(_\w+)?|(?!res_index)[a-z]{2,3}_\w+)\.res)"
)
# A fat binary's magic number, version and header size. Its entries' size follows.
FAT_BINARY = re.compile(rb"\x50\xed\x55\xba\x01\x00\x10\x00")
# An entry's kind, its header's and its payload's size, and its compute capability.
ENTRY = struct.Struct("<H2xIQ12xI")
PTX = 1
# Of a 64-bit ELF file: its sections' table, their number, and which holds their names.
ELF_HEADER = struct.Struct("<40xQ12xHH")
SECTION = struct.Struct("<8xQ8xQQ24x")  # Its flags, place and size.
LOADED = 2


def blank_unused_locale_data(library: Path) -> None:
    data = bytearray(library.read_bytes())
    header = data.index(b"CmnD") - 12
    table = header + struct.unpack_from("<H", data, header)[0]
    [count] = struct.unpack_from("<I", data, table)
    entries = struct.iter_unpack("<II", data[table + 4 : table + 4 + 8 * count])
    for (name, start), (_, end) in pairwise(entries):
        if UNUSED_LOCALE_DATA.match(data, table + name):
            data[table + start : table + end] = bytes(end - start)
    library.write_bytes(data)


def without_unloaded_sections(library: bytes) -> bytes:
    """Zeros the symbols and debugging data that the loader never reads.

    `strip` would move the rest, which can spoil a library that patchelf has changed.
    """
    result = bytearray(library)
    table, count, names = ELF_HEADER.unpack_from(library)
    for index in range(count):
        flags, start, size = SECTION.unpack_from(library, table + index * SECTION.size)
        if not flags & LOADED and index != names:
            result[start : start + size] = bytes(size)
    return bytes(result)


def only_for_card(library: bytes, card: int) -> bytes:
    """Drops the GPU code that a card of compute capability `card` cannot load.

    It can load older PTX, and older machine code of its own major version.
    Each fat binary shrinks where it stands, so no address changes.
    """
    result = bytearray(library)
    for found in FAT_BINARY.finditer(library):
        [size] = struct.unpack_from("<Q", library, found.end())
        start = at = found.end() + 8
        kept = bytearray()
        while at < start + size:
            kind, header, payload, capability = ENTRY.unpack_from(library, at)
            if capability <= card and (kind == PTX or capability // 10 == card // 10):
                kept += library[at : at + header + payload]
            at += header + payload
        struct.pack_into("<Q", result, found.end(), len(kept))
        result[start : start + size] = kept.ljust(size, b"\0")
    return bytes(result)
