"""Starts a job of `__main__` in the Python that MEGATRON_PYTHON names, and reads what it writes."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from oracle.cases import Case, to_lines
from oracle.failure import Failure

MAX_LOG_CHARACTERS = 4000

# Has "id", "verdict", "stage" and "why", and whatever else the job adds.
Answer = dict[str, Any]


def find_python() -> str:
    name = os.environ.get("MEGATRON_PYTHON") or sys.executable
    python = shutil.which(name)
    if not python:
        raise Failure(f"MEGATRON_PYTHON names {name}, which is no program")
    return os.path.abspath(python)


def environment() -> dict[str, str]:
    search_path = [str(Path(__file__).resolve().parents[1])]
    if os.environ.get("PYTHONPATH"):
        search_path.append(os.environ["PYTHONPATH"])
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(search_path),
        "PYTHONDONTWRITEBYTECODE": "1",
        "HF_CONFIGS": os.path.abspath(os.environ.get("HF_CONFIGS", ".")),
    }


def run(job: str, *checkouts: Path, given: str = "") -> Iterator[str]:
    """The job's lines, as they come. It runs in a temporary folder, and reads `given`."""
    command = [find_python(), "-m", "oracle", job, *map(str, checkouts)]
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+") as stdin,
        tempfile.TemporaryFile("w+", errors="replace") as log,
    ):
        stdin.write(given)
        stdin.seek(0)
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment(),
            text=True,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("SMOE_TRACEBACK") else log,
        ) as worker:
            yield from worker.stdout or ()
        if worker.returncode:
            log.seek(0)
            said = log.read()[-MAX_LOG_CHARACTERS:].rstrip()
            raise Failure(f"{command[0]} (MEGATRON_PYTHON) could not run the checkout:\n{said}")


def ask(job: str, *checkouts: Path, cases: list[Case]) -> Iterator[Answer]:
    """An answer for each case, in their order."""
    for line in run(job, *checkouts, given=to_lines(cases)):
        yield json.loads(line)
