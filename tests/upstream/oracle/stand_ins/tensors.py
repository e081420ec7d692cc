"""Keeps tensors off the GPU, and a model's weights out of memory.

While the model is built, its tensors go to the meta device, where they have a shape and no data.
At other times a tensor for the GPU goes to the CPU, so that its values can be read.
"""

import importlib
from collections.abc import Callable
from typing import Any

import torch

from oracle.outcome import progress
from oracle.patching import skip_compile, unchanged

Factory = Callable[..., torch.Tensor]

LAZY_PARTS = (
    "torch._dynamo",
    "torch.distributed._symmetric_memory",
    "torch.distributed.checkpoint",
    "torch.distributed.fsdp",
    "torch.distributed.tensor",
)
INITIALIZERS = "normal_ uniform_ xavier_uniform_ kaiming_uniform_ constant_ zeros_ ones_".split()


def import_lazy_parts() -> None:
    """These must see the real torch, and no pretended Triton."""
    for name in LAZY_PARTS:
        importlib.import_module(name)


def redirect(make: Factory, make_on_meta: Factory | None, always_on_meta: bool) -> Factory:
    """`make_on_meta` serves while the model is built. Without one, the values always matter."""

    def redirected(*args: object, **options: Any) -> torch.Tensor:
        options.pop("pin_memory", None)
        device = options.get("device")
        for_gpu = isinstance(device, int) or "cuda" in str(device) or device == "meta"
        if progress.stage == "model" and make_on_meta and (for_gpu or always_on_meta):
            return make_on_meta(*args, **{**options, "device": "meta"})
        if for_gpu:
            options["device"] = "cpu"
        return make(*args, **options)

    return redirected


def install() -> None:
    real_empty, real_type = torch.empty, torch.Tensor.type

    def type_on_gpu(tensor: torch.Tensor, *args: object, **kwargs: object) -> object:
        """The optimizers insist on names such as torch.cuda.FloatTensor."""
        if args or kwargs:
            return real_type(tensor, *args, **kwargs)
        return real_type(tensor).replace(".meta.", ".cuda.")

    for name in ("empty", "zeros", "ones"):
        setattr(torch, name, redirect(getattr(torch, name), real_empty, always_on_meta=True))
    for name in ("arange", "full", "rand", "randn"):
        make = getattr(torch, name)
        setattr(torch, name, redirect(make, make, always_on_meta=False))
    torch.tensor = redirect(torch.tensor, None, always_on_meta=False)
    for name in INITIALIZERS:
        setattr(torch.nn.init, name, lambda tensor, *args, **kwargs: tensor)
    torch.nn.Module.cuda = unchanged
    torch.Tensor.cuda = lambda tensor, *args, **kwargs: tensor.to("meta")
    torch.Tensor.type = type_on_gpu
    torch.compile = skip_compile
    torch.set_num_threads(1)


def load_meta_kernels() -> None:
    """PyTorch loads them at their first use, which every fork would otherwise pay for."""
    matrix = torch.empty(4, 4, device="meta", requires_grad=True)
    (matrix @ matrix).softmax(-1).sum()
    matrix.clone().float().exp()
    torch.topk(matrix, 2)
    torch.cat([matrix, matrix])
    torch.optim.SGD([matrix], lr=1)
