"""Patches torch and some modules of Megatron-LM at the moment that the program imports them."""

import importlib
from collections.abc import Callable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from on_cpu import megatron_fixes


def patch_torch(torch: ModuleType) -> None:
    # It lists the functions of torch, and must see the real ones.
    importlib.import_module("torch._dynamo")
    from on_cpu import cuda, gloo, tensors

    cuda.install()
    tensors.install()
    gloo.install()


def patch_data_sets(utils: ModuleType) -> None:
    from on_cpu import sample_indices

    sample_indices.install(utils)


def patch_optimizers(package: ModuleType) -> None:
    from on_cpu import adam

    adam.install(package)


AFTER_IMPORT: dict[str, Callable[[ModuleType], None]] = {
    "torch": patch_torch,
    "megatron.core.datasets.utils": patch_data_sets,
    "megatron.core.dist_checkpointing.strategies.filesystem_async": megatron_fixes.use_plain_queue,
    "megatron.core.optimizer": patch_optimizers,
    "megatron.core.transformer.moe.moe_utils": megatron_fixes.define_missing_gemm,
    "megatron.core.transformer.torch_norm": megatron_fixes.allow_sequence_parallel_norm,
    "megatron.legacy.fused_kernels": megatron_fixes.skip_compiling_kernels,
}


class PatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if self.name in AFTER_IMPORT:
            super().exec_module(module)
            AFTER_IMPORT[self.name](module)
            return
        if b"\nimport triton\n" in self.get_data(self.path):
            megatron_fixes.mock_triton(module)
        super().exec_module(module)


class ImportHooks(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name not in AFTER_IMPORT and not name.startswith("megatron."):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = PatchingLoader(name, spec.loader.path)
        return spec
