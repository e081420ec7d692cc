"""Ways to put a stand-in in the place of something, and the simplest stand-ins."""

import sys
from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")


def nothing(*args: object, **kwargs: object) -> None:
    return None


def returning(value: Value) -> Callable[..., Value]:
    def constant(*args: object, **kwargs: object) -> Value:
        return value

    return constant


def unchanged(first: object, *args: object, **kwargs: object) -> object:
    return first


def skip_compile(function: object = None, **options: object) -> object:
    """Stands in for torch.compile, which is a decorator with or without arguments."""
    return unchanged if function is None else function


def replace(owner: object, **stand_ins: object) -> None:
    for name, stand_in in stand_ins.items():
        setattr(owner, name, stand_in)


def silence(owner: object, *names: str) -> None:
    """Makes these functions do nothing. A release need not have them all."""
    for name in names:
        if hasattr(owner, name):
            setattr(owner, name, nothing)


def replace_everywhere(real: object, stand_in: object) -> None:
    """Also in the modules of Megatron-LM and Bridge that have imported it by name."""
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("megatron."):
            for name, value in list(vars(module).items()):
                if value is real:
                    setattr(module, name, stand_in)
