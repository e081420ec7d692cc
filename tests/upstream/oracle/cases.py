"""A case is a command line to be judged, with the machine and the variables that it runs on."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from oracle.failure import BadUsage, Failure
from oracle.gpus import CAPABILITIES

EXIT_STATUS = {"ok": 0, "refused": 1, "none": 2}


@dataclass(frozen=True)
class Case:
    id: str | int
    gpu: str
    gpus: int
    env: dict[str, str]
    words: list[str]  # Megatron-LM's flags, or Bridge's script and its arguments
    until: str | None = None  # "validate" stops Bridge there

    def __post_init__(self) -> None:
        if self.gpu not in CAPABILITIES:
            raise Failure(f"no GPU is named '{self.gpu}'; there are {', '.join(CAPABILITIES)}")
        if not isinstance(self.gpus, int) or self.gpus < 1:
            raise Failure(f"{self.gpus!r} is no count of GPUs")
        if not isinstance(self.words, list) or not isinstance(self.env, dict):
            raise Failure("the command line must be a list, and env an object")
        if not all(isinstance(word, str) for word in [*self.words, *self.env.values()]):
            raise Failure("each argument, and the value of each variable, must be a string")


def from_arguments(arguments: list[str]) -> Case:
    """Reads GPU GPUS [NAME=VALUE...] -- WORDS..."""
    if "--" not in arguments[2:]:
        raise BadUsage
    dashes = arguments.index("--", 2)
    gpu, gpus, *assignments = arguments[:dashes]
    if not gpus.isdecimal():
        raise Failure(f"'{gpus}' is no count of GPUs")
    env = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not name or not equals:
            raise Failure(f"'{assignment}' is not NAME=VALUE")
        env[name] = value
    return Case("-", gpu, int(gpus), env, arguments[dashes + 1 :])


def from_lines(lines: Iterable[str], words_key: str = "words") -> list[Case]:
    """Reads one JSON object from each line, which has the command line under `words_key`."""
    cases = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            given = json.loads(line)
            gpu, gpus, words = given["gpu"], given["gpus"], given[words_key]
            env = given.get("env", {})
            cases.append(Case(given.get("id", "-"), gpu, gpus, env, words, given.get("until")))
        except KeyError as key:
            raise Failure(f"line {number}: the case has no {key}") from None
        except (Failure, TypeError, ValueError) as error:
            raise Failure(f"line {number}: {error}") from None
    return cases


def to_lines(cases: Iterable[Case]) -> str:
    return "".join(json.dumps(asdict(case)) + "\n" for case in cases)
