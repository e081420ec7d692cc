"""Keeps on the CPU each tensor that is made for a GPU or moved to one."""

import functools
from collections.abc import Callable

import torch

from oracle.patching import nothing, skip_compile, unchanged

FACTORIES = (
    *("empty", "zeros", "ones", "full", "eye", "tensor", "as_tensor", "arange"),
    *("rand", "randn", "randint", "empty_like", "zeros_like", "ones_like", "full_like"),
)


def on_cpu(device: object) -> object:
    """Anything but a GPU stays as it is, since the first argument of to() may be a type."""
    if type(device) is int:
        return "cpu"
    if isinstance(device, (str, torch.device)) and str(device).startswith("cuda"):
        return "cpu"
    return device


def redirect(make: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(make)
    def redirected(*args: object, **options: object) -> object:
        options.pop("pin_memory", None)
        if "device" in options:
            options["device"] = on_cpu(options["device"])
        return make(*args, **options)

    return redirected


def install() -> None:
    real_to, real_type = redirect(torch.Tensor.to), torch.Tensor.type
    real_loader = torch.utils.data.DataLoader.__init__

    def to(tensor: torch.Tensor, *args: object, **kwargs: object) -> object:
        return real_to(tensor, *map(on_cpu, args[:1]), *args[1:], **kwargs)

    def type_on_gpu(tensor: torch.Tensor, *args: object, **kwargs: object) -> object:
        """The optimizers insist on names such as torch.cuda.FloatTensor."""
        if args or kwargs:
            return real_type(tensor, *args, **kwargs)
        return real_type(tensor).replace(".", ".cuda.", 1)

    def unpinned_loader(*args: object, **options: object) -> None:
        options["pin_memory"] = False
        real_loader(*args, **options)

    for name in FACTORIES:
        setattr(torch, name, redirect(getattr(torch, name)))
    torch.Tensor.to = to
    torch.Tensor.type = type_on_gpu
    torch.Tensor.cuda = torch.Tensor.pin_memory = torch.nn.Module.cuda = unchanged
    torch.Tensor.record_stream = nothing
    torch.utils.data.DataLoader.__init__ = unpinned_loader
    torch.compile = skip_compile
