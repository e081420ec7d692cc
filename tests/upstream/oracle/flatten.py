"""Turns a configuration of Bridge into plain values under dotted keys, fit for JSON."""

import dataclasses
import enum
import os
from collections.abc import Iterator
from typing import Any

import torch

MAX_DEPTH = 4


def plain(value: Any) -> object:
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, str):
        return value.replace(os.getcwd(), ".")  # recipes put their output under it
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, torch.dtype):
        return str(value)
    if hasattr(value, "input_data"):  # a pipeline layout
        return plain(value.input_data)
    named = getattr(value, "func", value)  # a partial function goes by its function's name
    return f"<{getattr(named, '__name__', type(named).__name__)}>"


def entries(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    key = ".".join(path)
    is_section = dataclasses.is_dataclass(value) and not isinstance(value, type)
    if is_section and len(path) < MAX_DEPTH:
        if path:
            yield f"{key}._class", type(value).__name__
        names = {field.name for field in dataclasses.fields(value)} | set(vars(value))
        for name in sorted(names):
            if not name.startswith("_"):
                yield from entries(getattr(value, name, None), (*path, name))
    elif key == "env_vars" and isinstance(value, dict):
        for name, setting in value.items():
            yield f"{key}.{name}", str(setting)
    else:
        yield key, plain(value)


def flatten(config: object) -> dict[str, object]:
    """A section's class is under SECTION._class, and each variable under env_vars.NAME."""
    return dict(entries(config, ()))
