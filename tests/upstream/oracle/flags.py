"""The flags of one release, in the terms of flags.def, and how to get them from its parser."""

import argparse
import enum
import json
from dataclasses import asdict, dataclass
from typing import Any

ARITIES = {None: "1", "+": "ONE_OR_MORE", "*": "ANY_NUMBER"}

# A flag is of the first kind whose sample its type converts to that value.
SAMPLES: tuple[tuple[str, str, object], ...] = (
    ("PATTERN", "[0]*2+[1]", [0, 0, 1]),
    ("PAIR", "1,2", (1, 2)),
    ("REAL", "0.5", 0.5),
    ("INTEGER", "2", 2),
)


@dataclass(frozen=True)
class Form:
    """What a flag takes."""

    kind: str
    arity: str
    choices: str
    default: str


@dataclass(frozen=True)
class Spelling:
    flag: str  # the flag's first name
    form: Form
    negates: bool = False


# Every spelling that a release accepts.
Flags = dict[str, Spelling]


def converts(action: argparse.Action, text: str, expected: object) -> bool:
    if not callable(action.type):
        return False
    try:
        value = action.type(text)
    except Exception:
        return False
    return type(value) is type(expected) and value == expected


def kind_of(action: argparse.Action) -> str:
    for kind, text, expected in SAMPLES:
        if converts(action, text, expected):
            return kind
    return "TEXT"


def arity_of(action: argparse.Action) -> str:
    if isinstance(action.nargs, int):
        return str(action.nargs)
    if action.nargs not in ARITIES:
        raise ValueError(f"flags.def has no arity for {action.option_strings[0]}: {action.nargs}")
    return ARITIES[action.nargs]


def text_of(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, (list, tuple)):
        return ",".join(text_of(item) for item in value)
    return str(value)


def form_of(action: argparse.Action) -> Form:
    if action.nargs == 0:
        return Form("SWITCH", "0", "", "")
    choices = text_of(list(action.choices or ()))
    return Form(kind_of(action), arity_of(action), choices, text_of(action.default))


def of_parser(parser: argparse.ArgumentParser) -> Flags:
    flags = {}
    for action in parser._actions:
        names = sorted(action.option_strings, key=lambda name: not name.startswith("--"))
        for name in names:
            has_negation = isinstance(action, argparse.BooleanOptionalAction)
            negates = has_negation and name != names[0] and name.startswith("--no-")
            flags[name] = Spelling(names[0], form_of(action), negates)
    return flags


def to_json(flags: Flags) -> str:
    return json.dumps({name: asdict(spelling) for name, spelling in flags.items()})


def from_json(text: str) -> Flags:
    return {
        name: Spelling(fields["flag"], Form(**fields["form"]), fields["negates"])
        for name, fields in json.loads(text).items()
    }
