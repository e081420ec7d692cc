"""Commands for Megatron-Bridge with its verdicts, as in tests/fixtures/bridge/commands.tsv."""

from collections.abc import Iterable

from oracle.cases import Case
from oracle.checkout import SOURCE
from oracle.command_table import Row, variables_of

PATH = SOURCE / "tests/fixtures/bridge/commands.tsv"
COLUMNS = ["id", "release", "gpu", "gpus", "env", "command", "verdict", "rule"]
SCRIPTS = {"run_recipe.py": "scripts/training", "run_script.py": "scripts/performance"}


def line_of(row: Row) -> str:
    return "\t".join(row[column] for column in COLUMNS)


def cases_of(rows: Iterable[Row]) -> list[Case]:
    cases = []
    for row in rows:
        script, *arguments = row["command"].split()
        words = [f"{SCRIPTS[script]}/{script}", *arguments]
        cases.append(Case(row["id"], row["gpu"], int(row["gpus"]), variables_of(row), words))
    return cases
