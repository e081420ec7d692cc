"""The changes to megatron.core that let it build a large model quickly, and without a GPU."""

import contextlib
import dataclasses
import functools
import importlib
from typing import Any, NoReturn

import torch
from megatron.core import nccl_allocator, parallel_state, timers
from megatron.core.distributed import torch_fully_sharded_data_parallel as torch_fsdp
from megatron.core.distributed.fsdp import mcore_fsdp_adapter
from megatron.core.models.gpt import gpt_model
from megatron.core.pipeline_parallel import utils as pipeline_utils
from megatron.core.tensor_parallel import random
from megatron.core.transformer import transformer_block
from megatron.core.transformer.moe import moe_utils

from oracle.outcome import NoVerdict
from oracle.patching import nothing, replace, returning, silence
from oracle.stand_ins import cuda
from oracle.stand_ins.anything import Anything

try:
    from megatron.core.models.hybrid import hybrid_block
    from megatron.core.models.hybrid.hybrid_model import HybridModel
except ImportError:  # older releases name them after Mamba
    from megatron.core.models.mamba import mamba_model
    from megatron.core.ssm import mamba_block

    hybrid_block, HybridModel = mamba_block, mamba_model.MambaModel

GPTModel = gpt_model.GPTModel
MODEL_CLASSES = (GPTModel, HybridModel)
MAX_SPEC_DEPTH = 5

# Each model that has been built: one for each virtual stage of a pipeline rank.
built_chunks: list[Any] = []


class ReachedFsdp(BaseException):
    """The model is built. FSDP's wrapper cannot work on the meta device."""


def reach_fsdp(*args: object, **kwargs: object) -> NoReturn:
    raise ReachedFsdp


def stop_at_fsdp() -> None:
    for name, wrapper in vars(mcore_fsdp_adapter).items():
        if isinstance(wrapper, type) and name.startswith("FullyShardedDataParallel"):
            replace(wrapper, __init__=reach_fsdp)
    replace(torch_fsdp.TorchFullyShardedDataParallel, __init__=reach_fsdp)


def record_instances(model_class: Any) -> None:
    real = model_class.__init__

    @functools.wraps(real)
    def initialize(model: object, *args: object, **kwargs: object) -> None:
        real(model, *args, **kwargs)
        built_chunks.append(model)

    model_class.__init__ = initialize


def layer_kind(spec: Any, depth: int = 0) -> object:
    """Equal for two specifications that are made of the same classes."""
    if isinstance(spec, functools.partial):
        return layer_kind(spec.func), layer_kind(spec.keywords.get("submodules"), depth)
    if not dataclasses.is_dataclass(spec) or isinstance(spec, type):
        return getattr(spec, "__qualname__", type(spec).__name__)
    if depth >= MAX_SPEC_DEPTH:
        return None
    parts = [getattr(spec, field.name) for field in dataclasses.fields(spec)]
    return tuple(layer_kind(part, depth + 1) for part in parts)


def build_each_kind_once(block: Any, layers: dict[object, object]) -> None:
    """Layers of one kind pass or fail alike, so those of a stage can share one object."""
    real = block.build_module

    def build_module(spec: object, *args: object, **kwargs: object) -> object:
        if "layer_number" not in kwargs:
            return real(spec, *args, **kwargs)
        place = [kwargs.get(name) for name in ("is_mtp_layer", "vp_stage", "pp_layer_offset")]
        key = (layer_kind(spec), *place)
        if key not in layers:
            layers[key] = real(spec, *args, **kwargs)
        return layers[key]

    block.build_module = build_module


def cache_rank_groups() -> None:
    """The same groups are asked for again and again, which is slow with thousands of ranks."""
    real = parallel_state.generate_masked_orthogonal_rank_groups
    known: dict[object, list[list[int]]] = {}

    def rank_groups(world_size: int, sizes: list[int], mask: list[bool]) -> list[list[int]]:
        key = (world_size, tuple(sizes), tuple(mask))
        if key not in known:
            known[key] = real(world_size, sizes, mask)
        return [list(group) for group in known[key]]

    parallel_state.generate_masked_orthogonal_rank_groups = rank_groups


def fused_topk(logits: torch.Tensor, topk: int, *args: object, **kwargs: object) -> object:
    if topk > logits.shape[-1]:
        raise NoVerdict("top-k is left to a fused kernel")
    return torch.rand_like(logits), torch.ones_like(logits, dtype=torch.bool)


def fused_scores(logits: torch.Tensor, *args: object, **kwargs: object) -> object:
    return torch.ones_like(logits, dtype=torch.bool), torch.rand_like(logits)


def replace_gpu_code() -> None:
    replace(
        moe_utils,
        fused_topk_with_score_function=fused_topk,
        fused_compute_score_for_moe_aux_loss=fused_scores,
        fused_moe_aux_loss=lambda *args, **kwargs: torch.zeros(()),
    )
    replace(
        nccl_allocator,
        init=nothing,
        create_nccl_mem_pool=returning(Anything()),
        nccl_mem=returning(Anything()),
        MultiGroupMemPoolAllocator=returning(Anything()),
    )
    replace(
        random.CudaRNGStatesTracker,
        add=nothing,
        fork=returning(contextlib.nullcontext()),
        is_initialized=returning(True),
    )
    silence(pipeline_utils, "set_ideal_affinity_for_current_gpu")
    silence(timers.Timers, "log")
    # The valid names would come from a pretended package.
    for name in ("muon", "emerging_optimizers"):
        with contextlib.suppress(ImportError):
            optimizer = importlib.import_module(f"megatron.core.optimizer.{name}")
            silence(optimizer, "validate_coefficient_type")


def install() -> None:
    cuda.install_generators()
    replace_gpu_code()
    cache_rank_groups()
    stop_at_fsdp()
    layers: dict[object, object] = {}
    for block in (transformer_block, hybrid_block):
        build_each_kind_once(block, layers)
    for model_class in MODEL_CLASSES:
        record_instances(model_class)
