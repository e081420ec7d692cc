"""Makes torch.cuda report a node of eight GPUs, on which nothing runs."""

from types import SimpleNamespace

import torch

from oracle.gpus import CAPABILITIES
from oracle.patching import replace, returning, silence
from oracle.stand_ins.anything import Anything


def pretend_gpu(name: str) -> None:
    """From now on the GPUs are of this kind: "gb200" is an NVIDIA GB200, of capability 10.0."""
    major, minor = CAPABILITIES[name]
    properties = SimpleNamespace(
        name=f"NVIDIA {name.upper()}",
        major=major,
        minor=minor,
        total_memory=80 << 30,
        multi_processor_count=132,
    )
    replace(
        torch.cuda,
        get_device_properties=returning(properties),
        get_device_capability=returning((major, minor)),
        get_device_name=returning(properties.name),
    )


def install() -> None:
    cuda = torch.cuda
    pretend_gpu("h100")
    replace(
        cuda,
        is_available=returning(True),
        device_count=returning(8),
        current_device=returning("meta"),
        is_current_stream_capturing=returning(False),
        get_rng_state=lambda *args, **kwargs: torch.zeros(1),
        memory_allocated=returning(0),
        max_memory_allocated=returning(0),
        memory_reserved=returning(0),
    )
    silence(cuda, "set_device", "set_stream", "synchronize", "empty_cache")
    silence(cuda, "manual_seed", "manual_seed_all", "set_rng_state", "_lazy_init", "_lazy_call")
    silence(cuda.nvtx, "range_push", "range_pop")
    for name in ("Stream", "ExternalStream", "Event", "CUDAGraph", "MemPool"):
        setattr(cuda, name, type(name, (Anything,), {}))
    for name in ("current_stream", "default_stream", "stream", "graph_pool_handle", "use_mem_pool"):
        setattr(cuda, name, returning(Anything()))


def install_generators() -> None:
    """Megatron-LM looks for these members to learn whether graphs can hold random states."""
    members = dict.fromkeys(("graphsafe_set_state", "graphsafe_get_state", "clone_state"))
    torch.Generator = type("Generator", (Anything,), members)
    torch.cuda.CUDAGraph.register_generator_state = None
    silence(torch, "manual_seed")
