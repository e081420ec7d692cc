"""Reads and writes the tables of etc/bridge, whose README explains them."""

import re
import sys
from pathlib import Path

from oracle.checkout import SOURCE

FOLDER = SOURCE / "etc/bridge"
NO_PARENT = "-"
# A benchmark's name: its model, task, GPU, precision and variant.
BENCHMARK = re.compile(r"(.*)_(pretrain|sft|peft)_\d+gpu_([^_]+)_([^_]+)(?:_(.*))?_config")

Fields = dict[str, str]
Table = dict[str, Fields]


def releases() -> list[str]:
    """The oldest first."""
    names = [path.stem for path in FOLDER.glob("*.tsv")]
    return sorted(names, key=lambda name: [int(part) for part in name.split(".")])


def path_of(release: str) -> Path:
    return FOLDER / f"{release}.tsv"


def parse(text: str) -> Table:
    table: Table = {}
    for line in text.splitlines():
        name, parent, *changes = line.split("\t")
        fields = dict(table.get(parent, {}))
        for change in changes:
            key, _, value = change.partition("=")
            if key.startswith("~"):
                del fields[key[1:]]
            else:
                fields[key] = value
        table[name] = fields
    return table


def read(release: str) -> Table:
    return parse(path_of(release).read_text())


def changes(parent: Fields, fields: Fields) -> list[str]:
    gone = [f"~{key}" for key in sorted(parent.keys() - fields.keys())]
    return gone + [f"{key}={value}" for key, value in sorted(fields.items() - parent.items())]


def text_of(table: Table) -> str:
    """Each row is written as its difference from the most similar one before it."""
    written: dict[str, frozenset[str]] = {NO_PARENT: frozenset()}
    lines = []
    for name, fields in table.items():
        pairs = frozenset(sys.intern(f"{key}={value}") for key, value in fields.items())
        parent = min(written, key=lambda other: len(written[other] ^ pairs))
        lines.append("\t".join([name, parent, *changes(table.get(parent, {}), fields)]) + "\n")
        written[name] = pairs
    return "".join(lines)


def lacking_fields(table: Table) -> list[str]:
    return [name for name, fields in table.items() if not fields]
