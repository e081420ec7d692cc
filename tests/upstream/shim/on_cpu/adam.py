"""An Adam that keeps its count of steps in the parameter group, as the fused ones do.

Megatron-LM cannot resume its distributed optimizer over PyTorch's own.
"""

from types import ModuleType
from typing import Any

import torch

from oracle.patching import replace


class Adam(torch.optim.Optimizer):
    def __init__(
        self,
        params: object,
        lr: float,
        betas: tuple[float, float],
        eps: float,
        weight_decay: float,
        **ignored: object,
    ) -> None:
        defaults = dict(
            lr=lr, bias_correction=True, betas=betas, eps=eps, weight_decay=weight_decay
        )
        super().__init__(params, defaults)

    def update(self, weight: torch.Tensor, group: dict[str, Any]) -> None:
        state, step = self.state[weight], group["step"]
        beta1, beta2 = group["betas"]
        if not state:
            state.update(exp_avg=torch.zeros_like(weight), exp_avg_sq=torch.zeros_like(weight))
        mean = state["exp_avg"].lerp_(weight.grad, 1 - beta1) / (1 - beta1**step)
        square = state["exp_avg_sq"].lerp_(weight.grad**2, 1 - beta2) / (1 - beta2**step)
        direction = mean / (square.sqrt() + group["eps"])
        weight -= group["lr"] * (direction + group["weight_decay"] * weight)

    def step(self) -> None:
        with torch.no_grad():
            for group in self.param_groups:
                if group["params"]:
                    group["step"] = group.get("step", 0) + 1
                for weight in group["params"]:
                    if weight.grad is not None:
                        self.update(weight, group)


def install(package: ModuleType) -> None:
    replace(package, Adam=Adam, USING_PYTORCH_OPTIMIZER=False)
    replace(package.distrib_optimizer, Adam=Adam, HAVE_APEX_OR_TE=True, USING_APEX_OPTIMIZER=True)
