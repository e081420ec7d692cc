"""Small changes to modules of Megatron-LM that count on Triton, Transformer Engine or nvcc."""

import builtins
import copy
import queue
import sys
from types import ModuleType
from typing import Any

from oracle.patching import replace, silence


def allow_sequence_parallel_norm(module: ModuleType) -> None:
    """MoE with TP needs sequence parallelism, and for that a norm's weights need only a mark."""
    real = module.WrappedTorchNorm.__new__

    def marked_norm(cls: type, config: Any, *args: object, **kwargs: object) -> object:
        without = copy.copy(config)
        without.sequence_parallel = False
        norm = real(cls, without, *args, **kwargs)
        for weight in norm.parameters():
            weight.sequence_parallel = config.sequence_parallel
        return norm

    module.WrappedTorchNorm.__new__ = marked_norm


def use_plain_queue(module: ModuleType) -> None:
    """The first save would start a second Python, with all its imports, only to hold a queue."""
    if "--async-save" not in sys.argv:
        replace(module, _results_queue=queue.Queue())


def mock_triton(module: ModuleType) -> None:
    """Some modules import Triton even if no kernel is called. Those alone get a mock."""
    from unittest.mock import MagicMock

    def import_or_mock(name: str, *args: Any, **kwargs: Any) -> object:
        if name.partition(".")[0] == "triton":
            return MagicMock(__version__="0")
        return builtins.__import__(name, *args, **kwargs)

    replace(module, __builtins__={**vars(builtins), "__import__": import_or_mock})


def skip_compiling_kernels(module: ModuleType) -> None:
    """Release 0.16 looks for nvcc."""
    silence(module, "load")


def define_missing_gemm(module: ModuleType) -> None:
    """Release 0.16 leaves this name undefined without Transformer Engine."""
    vars(module).setdefault("te_general_gemm", None)
