"""Runs over gloo the collectives that were written for NCCL. Each ends before it returns."""

import contextlib
from collections.abc import Callable, Iterable
from types import SimpleNamespace

import torch
import torch.distributed as dist

from oracle.patching import nothing, returning

Collective = Callable[..., object]

FINISHED = SimpleNamespace(wait=nothing)


def at_once(collective: Collective) -> Collective:
    def call(*args: object, async_op: bool = False, **kwargs: object) -> object:
        collective(*args, **kwargs)
        return FINISHED if async_op else None

    return call


def flattened(collective: Collective) -> Collective:
    """gloo wants flat tensors, and an input that is no part of the output."""

    def call(output: torch.Tensor, input: torch.Tensor, *args: object, **kwargs: object) -> None:
        with torch.no_grad():
            collective(output.view(-1), input.reshape(-1).clone(), *args, **kwargs)

    return at_once(call)


def all_gather(parts: list[torch.Tensor], own: torch.Tensor, group: object = None) -> None:
    """gloo's own wants parts of one size, and expert tensor parallelism has several."""
    for rank, part in enumerate(parts):
        if rank == dist.get_rank(group):
            part.data.copy_(own)
        dist.broadcast(part.data, group=group, group_src=rank)


def reduce_scatter(own: torch.Tensor, parts: list[torch.Tensor], **options: object) -> None:
    """Like all_gather, for parts of several sizes."""
    sums = [part.detach().clone(memory_format=torch.contiguous_format) for part in parts]
    for part in sums:
        dist.all_reduce(part, **options)
    own.data.copy_(sums[dist.get_rank(options.get("group"))])


def plain_sizes(sizes: Iterable[int] | None) -> list[int] | None:
    return None if sizes is None else [int(size) for size in sizes]


def install_groups() -> None:
    real_init, real_new_group = dist.init_process_group, dist.new_group

    def init_process_group(backend: object = None, *args: object, **options: object) -> None:
        options.pop("device_id", None)
        real_init("gloo", *args, **options)

    def new_group(
        ranks: object = None,
        timeout: object = None,
        backend: object = None,
        pg_options: object = None,
        **options: object,
    ) -> object:
        return real_new_group(ranks, timeout, "gloo", **options)

    dist.init_process_group, dist.new_group = init_process_group, new_group


def install_collectives() -> None:
    real_all_to_all = dist.all_to_all_single

    def all_to_all_single(
        output: torch.Tensor,
        input: torch.Tensor,
        output_split_sizes: Iterable[int] | None = None,
        input_split_sizes: Iterable[int] | None = None,
        **options: object,
    ) -> object:
        sizes = plain_sizes(output_split_sizes), plain_sizes(input_split_sizes)
        return real_all_to_all(output, input, *sizes, **options)

    dist.all_to_all_single = all_to_all_single
    dist.all_gather = at_once(all_gather)
    dist.reduce_scatter = at_once(reduce_scatter)
    dist.all_reduce = at_once(dist.all_reduce)
    dist.all_gather_into_tensor = dist._all_gather_base = flattened(dist.all_gather_into_tensor)
    dist.reduce_scatter_tensor = dist._reduce_scatter_base = flattened(dist.reduce_scatter_tensor)
    dist._coalescing_manager = returning(contextlib.nullcontext(FINISHED))


def install() -> None:
    install_groups()
    install_collectives()
