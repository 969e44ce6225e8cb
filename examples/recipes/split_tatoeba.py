"""Splits manythings.org's export of Tatoeba into train, val and test.

Usage: split_tatoeba.py FIRST SECOND <EXPORT, which names the languages of its first
two columns. The files go into the current folder. The split follows from the sentences
alone, so one export gives everyone the same.
"""

import hashlib
import sys
from collections import defaultdict
from pathlib import Path

SIZES = {"test": 1000, "val": 500}


def read_rows() -> list[list[str]]:
    lines = sys.stdin.buffer.read().splitlines()
    rows = [line.decode("utf-8-sig").split("\t") for line in lines]
    for number, row in enumerate(rows, 1):
        if len(row) != 3:
            sys.exit(f"line {number} is not two sentences and an attribution")
    return rows


def groups(rows: list[list[str]]) -> list[list[list[str]]]:
    """The rows that shared sentences link together, in the order of a hash."""
    rows_of = defaultdict(list)
    for row in rows:
        for sentence in row[:2]:
            rows_of[sentence].append(row)
    found = []
    while rows_of:
        waiting, group = [next(iter(rows_of))], set[tuple[str, ...]]()
        while waiting:
            for row in rows_of.pop(waiting.pop(), []):
                group.add(tuple(row))
                waiting += row[:2]
        found.append(sorted(map(list, group)))
    return sorted(found, key=lambda g: hashlib.sha256(g[0][0].encode()).digest())


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    parts: dict[str, list[list[str]]] = {"test": [], "val": [], "train": []}
    for group in groups(read_rows()):
        fits = (p for p, size in SIZES.items() if len(parts[p]) + len(group) <= size)
        parts[next(fits, "train")] += group
    if not parts["train"]:
        sys.exit(f"too few pairs: {sum(SIZES.values())} are held out from training")
    for name, rows in parts.items():
        for column, extension in enumerate([*sys.argv[1:], "attribution"]):
            text = "".join(row[column] + "\n" for row in rows)
            Path(f"{name}.{extension}").write_text(text, "utf-8")


main()
