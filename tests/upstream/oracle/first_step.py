"""The parts of the first training step that check sizes, and that can run without a GPU.

Each part is a probe: it runs Megatron-LM's code until a stand-in says that this is enough.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import megatron.core
import torch
from megatron.core import parallel_state
from megatron.core.num_microbatches_calculator import get_num_microbatches
from megatron.core.pipeline_parallel import schedules
from megatron.core.tensor_parallel import mappings
from megatron.core.transformer import transformer_block, transformer_layer
from megatron.core.transformer.moe.moe_layer import MoELayer

from oracle.outcome import is_deliberate, progress, raised_in, show_traceback
from oracle.patching import nothing
from oracle.stand_ins.megatron_core import GPTModel, built_chunks

MEGATRON = Path(megatron.core.__file__).parents[2]
TOKENS = 8


class Enough(BaseException):
    """A probe has come to the code that needs a GPU."""


def enough(*args: object, **kwargs: object) -> NoReturn:
    raise Enough


def is_check(error: Exception) -> bool:
    # The router leaves it to torch.topk to refuse more choices than there are experts.
    meant = is_deliberate(error) or "index k out of range" in str(error)
    return meant and raised_in(error, MEGATRON)


def probe(name: str, part: Callable[[], object]) -> None:
    """Only Megatron-LM's own checks get out. Any other error may be a stand-in's, and is noted."""
    try:
        part()
    except Enough:
        pass
    except Exception as error:
        if is_check(error):
            raise
        progress.notes.append(f"{name}: {type(error).__name__} {str(error)[:80]}")
        show_traceback()


def count_layers(chunk: Any, stages: range, with_offsets: bool) -> None:
    """Has each of these pipeline stages work out its share of the layers."""
    if not isinstance(chunk, GPTModel):
        return
    pipeline = parallel_state.get_pipeline_model_parallel_group()
    virtual_stage = 0 if chunk.config.virtual_pipeline_model_parallel_size else None
    for stage in stages:
        pipeline.own_rank = stage
        transformer_block.get_num_layers_to_build(chunk.config, virtual_stage)
        if with_offsets:
            transformer_layer.get_transformer_layer_offset(chunk.config, virtual_stage)
    pipeline.own_rank = 0


def probe_schedule(chunks: list[Any], seq_length: int, micro_batch_size: int) -> None:
    """The interleaved schedule, up to its table."""
    schedules.get_schedule_table = enough
    probe(
        "schedule",
        lambda: schedules.forward_backward_pipelining_with_interleaving(
            forward_step_func=enough,
            data_iterator=[None] * len(chunks),
            model=chunks,
            num_microbatches=get_num_microbatches(),
            seq_length=seq_length,
            micro_batch_size=micro_batch_size,
        ),
    )


def probe_sequence_split(config: Any, seq_length: int) -> None:
    if config.sequence_parallel:
        sequence = torch.empty(seq_length // config.context_parallel_size, 1)
        group = parallel_state.get_tensor_model_parallel_group()
        probe("sp", lambda: mappings._split_along_first_dim(sequence, group))


def first_moe_layer() -> Any:
    """None for a dense model."""
    for chunk in built_chunks:
        for module in chunk.modules():
            if isinstance(module, MoELayer):
                return module
    return None


def probe_moe_start(layer: Any, config: Any) -> None:
    """An MoE layer, up to its router."""
    layer.shared_experts_compute = layer.router.forward = enough
    layer.moe_layer_recompute = False
    probe("moe", lambda: MoELayer.forward(layer, torch.zeros(TOKENS, 1, config.hidden_size)))


def probe_router(layer: Any, config: Any) -> None:
    """An MoE layer through its router, on random logits."""

    def gating(hidden: torch.Tensor) -> torch.Tensor:
        return torch.rand(*hidden.shape[:-1], config.num_moe_experts, requires_grad=True)

    buffers = layer.router._buffers
    for name, on_meta in list(buffers.items()):
        if on_meta is not None:
            buffers[name] = torch.zeros(on_meta.shape, dtype=on_meta.dtype)
    layer.router.gating = gating
    layer.shared_experts_compute = nothing
    layer.token_dispatcher.dispatch_preprocess = enough
    layer.moe_layer_recompute = False
    hidden = torch.zeros(TOKENS, 1, config.hidden_size, dtype=config.params_dtype)
    probe("router", lambda: MoELayer.forward(layer, hidden))


def probe_experts(layer: Any, config: Any) -> None:
    """Grouped experts, up to their second linear layer."""
    experts = layer.experts
    if type(experts).__name__ != "TEGroupedMLP" or getattr(experts, "_with_fused_impl", False):
        return

    def first_linear(hidden: torch.Tensor, *args: object, **kwargs: object) -> object:
        return hidden.new_zeros(hidden.shape[0], experts.linear_fc1.out_features), None

    experts.linear_fc1.forward = first_linear
    experts.linear_fc2.forward = enough
    experts.activation_recompute = experts.offload_expert_fc1 = experts.offload_moe_act = False
    for padding in ("quantization_padding", "fp8_padding"):
        if hasattr(experts, padding):
            getattr(experts, padding).forward = lambda hidden, counts: (hidden, counts)
    # Two tokens, both for the first expert.
    hidden = torch.zeros(2, 8, dtype=config.params_dtype)
    counts = torch.tensor([2] + [0] * (layer.num_local_experts - 1))
    probe("experts", lambda: experts.forward(hidden, counts, torch.zeros(2)))
