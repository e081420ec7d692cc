"""Pretends that the packages which need a GPU are installed, with whatever is asked of them."""

import functools
import importlib.metadata
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from torch import nn

from oracle.patching import replace
from oracle.stand_ins import layers
from oracle.stand_ins.anything import AnyMembers, call_anything, own_class

# Megatron-LM refuses some flags with an older version, so these are the newest.
VERSIONS = {
    "amp_C": "1",
    "causal_conv1d": "1.6.1",
    "deep_ep": "2.0",
    "deep_gemm": "2.3",
    "emerging_optimizers": "0.3.0",
    "fast_hadamard_transform": "1",
    "fla": "0.5.0",
    "fused_weight_gradient_mlp_cuda": "1",
    "grouped_gemm": "1",
    "mamba_ssm": "2.3.1",
    "scaled_masked_softmax_cuda": "1",
    "scaled_softmax_cuda": "1",
    "scaled_upper_triang_masked_softmax_cuda": "1",
    "transformer_engine": "2.20.0",
    "transformer_engine_torch": "2.20.0",
    "triton": "3.6.0",
}


def package_of(module_name: str) -> str:
    return module_name.partition(".")[0]


def is_class_name(name: str) -> bool:
    return name.lstrip("_")[:1].isupper() and not name.isupper()


@functools.cache
def empty_class(package: str, name: str, is_layer: bool) -> type:
    """The same class from whichever module of the package it is imported."""

    # Megatron-LM looks for scale_bias in the signature of a fused operation.
    def initialize(self: object, *args: object, scale_bias: bool = False, **kwargs: object) -> None:
        if isinstance(self, nn.Module):
            nn.Module.__init__(self)

    members = {"__init__": initialize, "__class_getitem__": classmethod(own_class)}
    return AnyMembers(name, (nn.Module,) if is_layer else (), members)


def invent(module_name: str, name: str) -> object:
    """A name in CamelCase is a class. Any other is a module, which can also be called."""
    package = package_of(module_name)
    is_operation = ".ops" in module_name
    if package == "mamba_ssm" and name == "RMSNorm":
        return layers.MambaNorm
    if package == "transformer_engine" and name in layers.TRANSFORMER_ENGINE and not is_operation:
        return layers.TRANSFORMER_ENGINE[name]
    if is_class_name(name):
        return empty_class(package, name, is_operation or name in ("Fp8Padding", "Fp8Unpadding"))
    return pretended_module(f"{module_name}.{name}")


class PretendedModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        value = invent(self.__name__, name)
        setattr(self, name, value)
        return value

    def __call__(self, *args: object, **kwargs: object) -> object:
        return call_anything(*args, **kwargs)

    def __or__(self, other: object) -> "PretendedModule":
        return self

    def __ror__(self, other: object) -> "PretendedModule":
        return self


class Importer(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if package_of(name) in VERSIONS:
            return ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        # It may have been reached as an attribute before it is imported.
        parent, _, child = spec.name.rpartition(".")
        known = vars(sys.modules[parent]).get(child) if parent else None
        if isinstance(known, PretendedModule):
            return known
        return pretended_module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def pretended_module(name: str) -> ModuleType:
    if name in sys.modules:
        return sys.modules[name]
    module = PretendedModule(name)
    replace(
        module,
        __path__=[],
        __file__="/nonexistent/__init__.py",
        __spec__=ModuleSpec(name, Importer(), is_package=True),
        __version__=VERSIONS[package_of(name)],
    )
    return module


def install() -> None:
    real_version = importlib.metadata.version

    def version(distribution: str) -> str:
        return VERSIONS.get(distribution.replace("-", "_")) or real_version(distribution)

    replace(importlib.metadata, version=version)
    sys.meta_path.insert(0, Importer())
