"""Objects that accept whatever is done to them, for the parts of a library that decide nothing."""

from collections.abc import Iterator
from types import FunctionType


def call_anything(*args: object, **kwargs: object) -> object:
    """Used as a decorator, it leaves the function or the class as it is."""
    if len(args) == 1 and not kwargs and isinstance(args[0], (FunctionType, type)):
        return args[0]
    return Anything()


class Anything:
    """Serves as a function, a context, an empty collection, a type in a union or a base class."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def __call__(self, *args: object, **kwargs: object) -> object:
        return call_anything(*args, **kwargs)

    def __getattr__(self, name: str) -> "Anything":
        if name.startswith("__"):
            raise AttributeError(name)
        return Anything()

    def __enter__(self) -> "Anything":
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __iter__(self) -> Iterator[object]:
        return iter(())

    def __getitem__(self, key: object) -> "Anything":
        return Anything()

    def __or__(self, other: object) -> "Anything":
        return self

    def __ror__(self, other: object) -> "Anything":
        return self

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (object,)


class AnyMembers(type):
    """The metaclass of a class that has every public member, as an unknown enum must."""

    def __getattr__(cls, name: str) -> Anything:
        if name.startswith("_"):
            raise AttributeError(name)
        return Anything()


def own_class(cls: type, parameters: object) -> type:
    """As __class_getitem__, it lets a class pass for a generic one."""
    return cls
