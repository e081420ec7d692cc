"""The table in tests/fixtures/commands: Megatron-LM's verdicts on whole command lines."""

from collections.abc import Iterable
from pathlib import Path

from oracle.cases import Case
from oracle.checkout import SOURCE

FOLDER = SOURCE / "tests/fixtures/commands"
TABLE = FOLDER / "commands.tsv"
# The table names a release by a commit if it had no tag.
MINOR_OF_COMMIT = {"d98e8a64dd": 20}

Row = dict[str, str]


def read_sheet(path: Path) -> list[Row]:
    header, *lines = path.read_text().splitlines()
    return [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]


def words_of(cell: str) -> list[str]:
    return [] if cell == "-" else cell.split()


def variables_of(row: Row) -> dict[str, str]:
    return dict(assignment.split("=", 1) for assignment in words_of(row["env"]))


def minor_of(row: Row) -> int:
    return MINOR_OF_COMMIT.get(row["release"]) or int(row["release"].split(".")[1])


def rows_nearest(minor: int) -> list[Row]:
    """Those of this release if the table has it, and else those of the nearest one."""
    rows = read_sheet(TABLE)
    nearest = min(sorted(set(map(minor_of, rows))), key=lambda other: abs(other - minor))
    return [row for row in rows if minor_of(row) == nearest]


def edit(base: list[str], drop: list[str], add: list[str]) -> list[str]:
    kept = []
    dropping = False
    for word in base:
        if word.startswith("--"):
            dropping = word in drop
        if not dropping:
            kept.append(word)
    return kept + add


def cases_of(rows: list[Row]) -> list[Case]:
    bases = {base["base"]: words_of(base["flags"]) for base in read_sheet(FOLDER / "bases.tsv")}
    cases = []
    for row in rows:
        flags = edit(bases[row["base"]], words_of(row["drop"]), words_of(row["add"]))
        cases.append(Case(row["id"], row["gpu"], int(row["gpus"]), variables_of(row), flags))
    return cases


def append(rows: Iterable[Row]) -> None:
    with TABLE.open("a") as table:
        for row in rows:
            print(*row.values(), sep="\t", file=table)
