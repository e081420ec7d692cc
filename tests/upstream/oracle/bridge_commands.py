"""Commands for Megatron-Bridge with its verdicts, as in tests/fixtures/bridge/commands.tsv."""

import csv
from collections.abc import Iterable
from pathlib import Path

from oracle.cases import Case
from oracle.checkout import SOURCE

PATH = SOURCE / "tests/fixtures/bridge/commands.tsv"
COLUMNS = ["id", "release", "gpu", "gpus", "env", "command", "verdict", "rule"]
SCRIPTS = {"run_recipe.py": "scripts/training", "run_script.py": "scripts/performance"}

Row = dict[str, str]


def read(path: Path = PATH) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def line_of(row: Row) -> str:
    return "\t".join(row[column] for column in COLUMNS)


def variables_of(row: Row) -> dict[str, str]:
    pairs = (word.partition("=") for word in row["env"].split() if word != "-")
    return {name: value for name, _, value in pairs}


def cases_of(rows: Iterable[Row]) -> list[Case]:
    cases = []
    for row in rows:
        script, *arguments = row["command"].split()
        words = [f"{SCRIPTS[script]}/{script}", *arguments]
        cases.append(Case(row["id"], row["gpu"], int(row["gpus"]), variables_of(row), words))
    return cases
