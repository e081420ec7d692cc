"""Makes torch.cuda report GPUs that are the CPU, where all work is done as soon as it is given."""

import collections
import contextlib
import sys
import time
from types import SimpleNamespace

import torch

from oracle.patching import nothing, replace, returning, silence

GPU = SimpleNamespace(name="CPU", major=10, minor=0, total_memory=16 << 30, multi_processor_count=1)


class Event:
    wait = synchronize = nothing
    query = returning(True)

    def __init__(self, *args: object, **kwargs: object) -> None:
        self.record()

    def record(self, stream: object = None) -> None:
        self.seconds = time.monotonic()

    def elapsed_time(self, later: "Event") -> float:
        return (later.seconds - self.seconds) * 1000


class Stream(contextlib.nullcontext[None]):
    wait_stream = wait_event = synchronize = nothing
    cuda_stream = 0

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__()

    def record_event(self, event: Event | None = None) -> Event:
        return event or Event()


def is_available() -> bool:
    """PyTorch itself is told the truth."""
    caller = str(sys._getframe(1).f_globals.get("__name__", ""))
    return caller.partition(".")[0] != "torch"


def install_devices() -> None:
    replace(
        torch.cuda,
        is_available=is_available,
        device_count=returning(8),
        current_device=returning("cpu"),
        get_device_properties=returning(GPU),
        get_device_capability=returning((GPU.major, GPU.minor)),
        get_device_name=returning(GPU.name),
        memory_stats=lambda *args: collections.defaultdict(int),
        memory_allocated=returning(0),
        max_memory_allocated=returning(0),
        memory_reserved=returning(0),
        max_memory_reserved=returning(0),
        device_memory_used=returning(0),
    )
    silence(torch.cuda, "set_device", "_lazy_init", "empty_cache", "reset_peak_memory_stats")


def install_streams() -> None:
    stream = Stream()
    replace(
        torch.cuda,
        Event=Event,
        Stream=Stream,
        current_stream=returning(stream),
        default_stream=returning(stream),
        stream=returning(contextlib.nullcontext()),
        is_current_stream_capturing=returning(False),
    )
    silence(torch.cuda, "synchronize", "set_stream")
    silence(torch.cuda.nvtx, "range_push", "range_pop")
    torch.cuda.nvtx.range = returning(contextlib.nullcontext())


def install_generator() -> None:
    """There is one generator, the CPU's."""
    replace(
        torch.cuda,
        _lazy_call=lambda call, **kwargs: call(),
        manual_seed=torch.default_generator.manual_seed,
        manual_seed_all=nothing,
        default_generators={"cpu": torch.default_generator},
    )
    for module in (torch.cuda, torch.cuda.random):
        module.get_rng_state = lambda *args, **kwargs: torch.get_rng_state()
        module.set_rng_state = lambda state, *args, **kwargs: torch.set_rng_state(state)


def install() -> None:
    install_devices()
    install_streams()
    install_generator()
