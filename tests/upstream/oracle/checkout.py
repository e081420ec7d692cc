"""Recognizes a checkout of Megatron-LM or Megatron-Bridge, without importing any of it."""

import re
from pathlib import Path

from oracle.failure import Failure

# smoe's own source tree.
SOURCE = Path(__file__).resolve().parents[3]


def find(path: str, project: str, landmark: str) -> Path:
    if not Path(path, landmark).exists():
        raise Failure(f"{path} is no checkout of {project}: it has no {landmark}")
    return Path(path).resolve()


def find_megatron(path: str) -> Path:
    return find(path, "Megatron-LM", "megatron/training/arguments.py")


def find_bridge(path: str) -> Path:
    return find(path, "Megatron-Bridge", "src/megatron/bridge")


def megatron_minor(megatron: Path) -> int:
    """The release that a checkout says it is: 18 for 0.18.2."""
    path = megatron / "megatron/core/package_info.py"
    numbers = dict(re.findall(r"^(MAJOR|MINOR) = (\d+)$", path.read_text(), re.MULTILINE))
    if numbers.get("MAJOR") != "0" or "MINOR" not in numbers:
        raise Failure(f"{path} names no release of the form 0.MINOR")
    return int(numbers["MINOR"])
