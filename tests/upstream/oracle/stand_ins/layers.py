"""The classes of Transformer Engine and Mamba that Megatron-LM needs more of than a name.

They have parameters of the right shapes, on the meta device, and compute nothing. Megatron-LM
reads some of their signatures to learn what the library can do, hence the unused arguments.
"""

import contextlib
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from oracle.outcome import NoVerdict
from oracle.patching import nothing, returning
from oracle.stand_ins.anything import Anything


def parameter(*shape: int | None, dtype: torch.dtype) -> nn.Parameter:
    return nn.Parameter(torch.empty(*shape, dtype=dtype or torch.float32, device="meta"))


def share(size: int, ranks: int) -> int:
    if size % ranks:
        raise NoVerdict("Transformer Engine would divide this size")
    return size // ranks


class BaseModule(nn.Module):
    fp8 = False
    save_original_input = False
    primary_weights_in_fp8 = False

    set_tensor_parallel_group = nothing
    set_context_parallel_group = nothing
    register_wgrad_accumulation_and_reduce_hooks = nothing
    backward_dw = nothing
    need_backward_dw = returning(False)

    def __init__(self, *args: object, **kwargs: object) -> None:
        nn.Module.__init__(self)
        self.fp8_meta: dict[str, object] = {}
        self.wgrad_store = Anything()

    def add_weights(
        self, inputs: int, outputs: int, options: dict[str, Any], suffixes: Sequence[str] = ("",)
    ) -> None:
        """Makes this a linear layer, with a weight and a bias for each suffix."""
        self.tp_size = options.get("tp_size") or 1
        self.parallel_mode = options.get("parallel_mode")
        self.sequence_parallel = options.get("sequence_parallel", False)
        self.use_bias = bool(options.get("bias"))
        self.in_features, self.out_features = inputs, outputs
        if self.parallel_mode == "row":
            self.in_features = share(inputs, self.tp_size)
        if self.parallel_mode == "column":
            self.out_features = share(outputs, self.tp_size)
        dtype = options.get("params_dtype")
        weight = parameter(self.out_features, self.in_features, dtype=dtype)
        bias = parameter(self.out_features, dtype=dtype) if self.use_bias else torch.empty(0)
        self.weight_names = [f"weight{suffix}" for suffix in suffixes]
        self.bias_names = [f"bias{suffix}" for suffix in suffixes]
        for weight_name, bias_name in zip(self.weight_names, self.bias_names):
            setattr(self, weight_name, weight)
            setattr(self, bias_name, bias)

    def forward(self, hidden: torch.Tensor, *args: object, **kwargs: object) -> object:
        output = hidden.new_zeros(*hidden.shape[:-1], self.out_features)
        if getattr(self, "te_return_bias", False):
            return output, output.new_zeros(self.out_features)
        return output


class Linear(BaseModule):
    def __init__(self, in_features: int, out_features: int, **options: Any) -> None:
        BaseModule.__init__(self)
        self.add_weights(in_features, out_features, options)


class LayerNormLinear(BaseModule):
    def __init__(self, in_features: int, out_features: int, **options: Any) -> None:
        BaseModule.__init__(self)
        self.layer_norm_weight = parameter(in_features, dtype=options.get("params_dtype"))
        self.layer_norm_bias = None
        self.normalization = options.get("normalization")
        self.eps = options.get("eps")
        self.add_weights(in_features, out_features, options)


class GroupedLinear(BaseModule):
    def __init__(
        self,
        num_gemms: int,
        in_features: int,
        out_features: int,
        single_grouped_weight: bool = False,
        single_grouped_bias: bool = False,
        use_grouped_tensor: bool = False,
        **options: Any,
    ) -> None:
        BaseModule.__init__(self)
        self.num_gemms = num_gemms
        self.single_grouped_weight = single_grouped_weight
        self.single_grouped_bias = single_grouped_bias
        suffixes = [str(gemm) for gemm in range(num_gemms)]
        if single_grouped_weight or single_grouped_bias:
            suffixes.append("")
        self.add_weights(in_features, out_features, options, suffixes)


class Norm(BaseModule):
    def __init__(
        self, normalized_shape: int | None = None, hidden_size: int | None = None, **options: Any
    ) -> None:
        BaseModule.__init__(self)
        self.weight = parameter(hidden_size or normalized_shape, dtype=options.get("params_dtype"))
        self.eps = options.get("eps")


class RMSNorm(Norm):
    pass


class LayerNorm(Norm):
    pass


class DotProductAttention(BaseModule):
    pass


class MambaNorm(nn.Module):
    def __init__(self, size: int, **options: Any) -> None:
        super().__init__()
        self.weight = parameter(size, dtype=options.get("dtype"))
        self.bias = None


class FusedOptimizer(torch.optim.Optimizer):
    initialize_state = nothing

    def __init__(
        self,
        params: object,
        *args: object,
        master_weights: bool = False,
        master_weight_dtype: object = None,
        exp_avg_dtype: object = None,
        exp_avg_sq_dtype: object = None,
        use_decoupled_grad: bool = False,
        store_param_remainders: bool = False,
        **options: object,
    ) -> None:
        super().__init__(params, {"lr": options.get("lr", 0)})


class RandomStates:
    reset = add = set_states = nothing
    is_initialized = returning(True)
    fork = returning(contextlib.nullcontext())

    def __init__(self, *args: object, **kwargs: object) -> None:
        self.states_: dict[str, object] = {}

    def get_states(self) -> dict[str, object]:
        return {}


TRANSFORMER_ENGINE: dict[str, object] = {
    "CudaRNGStatesTracker": RandomStates,
    "DotProductAttention": DotProductAttention,
    "FusedAdam": FusedOptimizer,
    "FusedSGD": FusedOptimizer,
    "GroupedLinear": GroupedLinear,
    "LayerNorm": LayerNorm,
    "LayerNormLinear": LayerNormLinear,
    "Linear": Linear,
    "RMSNorm": RMSNorm,
    "TransformerEngineBaseModule": BaseModule,
    "get_cpu_offload_context": returning((contextlib.nullcontext(), None)),
}
