"""Makes this process rank 0 of a world of any size, whose collectives do nothing."""

import os
from collections.abc import Sequence
from types import SimpleNamespace

import torch.distributed as dist

from oracle.patching import replace, returning, silence
from oracle.stand_ins.anything import Anything


class Group:
    group_name = group_desc = "pretended"

    def __init__(self, ranks: Sequence[int]) -> None:
        self.ranks = ranks
        self.own_rank = 0  # changed to act as another pipeline stage

    def size(self) -> int:
        return len(self.ranks)

    def rank(self) -> int:
        return self.own_rank

    def __deepcopy__(self, memo: object) -> "Group":
        return self


class World(Group):
    initialized = False


world = World(range(1))


def pretend_world(size: int) -> None:
    world.ranks = range(size)
    os.environ.update(WORLD_SIZE=str(size), RANK="0", LOCAL_RANK="0")


def init_process_group(*args: object, **kwargs: object) -> None:
    world.initialized = True
    dist.group = SimpleNamespace(WORLD=world)


def new_group(ranks: Sequence[int] | None = None, *args: object, **kwargs: object) -> Group:
    return Group(world.ranks if ranks is None else ranks)


def all_gather_object(gathered: list[object], own: object, group: object = None) -> None:
    gathered[:] = [own] * len(gathered)


def install() -> None:
    replace(
        dist,
        init_process_group=init_process_group,
        is_initialized=lambda: world.initialized,
        new_group=new_group,
        get_rank=lambda group=None: (group or world).rank(),
        get_world_size=lambda group=None: (group or world).size(),
        get_group_rank=lambda group, rank: group.rank(),
        get_global_rank=lambda group, rank: group.ranks[rank],
        get_process_group_ranks=lambda group: list(group.ranks),
        get_backend=returning("nccl"),
        all_gather_object=all_gather_object,
        ProcessGroupNCCL=Anything(),
    )
    silence(dist, "barrier", "broadcast", "all_reduce", "all_gather")
    silence(dist, "all_gather_into_tensor", "reduce_scatter_tensor")
