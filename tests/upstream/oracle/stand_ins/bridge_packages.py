"""Pretends the packages that Bridge imports besides those of Megatron-LM."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from oracle.patching import nothing, replace
from oracle.stand_ins import layers, packages
from oracle.stand_ins.anything import Anything, own_class

NAMES = (
    "comet_ml",
    "cudnn",
    "datasets",
    "diffusers",
    "flash_mla",
    "mlflow",
    "modelopt",
    "nemo_run",
    "nvidia_resiliency_ext",
    "pyarrow",
    "qwen_vl_utils",
    "tensorboard",
    "wandb",
    "webdataset",
)
NEW_ENOUGH = "99.0"


class EnergonModule(ModuleType):
    """Bridge derives dataclasses from its classes, which therefore must have no members."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        if name[0].islower():
            return Anything()
        return type(name, (), {"__init__": nothing, "__class_getitem__": classmethod(own_class)})


class EnergonImporter(packages.Importer):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("megatron.energon"):
            return ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return EnergonModule(spec.name)


def install_optimizer_base() -> None:
    """Muon derives from this class, and Bridge goes on to use Muon as an optimizer."""
    module = importlib.import_module("emerging_optimizers.orthogonalized_optimizers")
    replace(module, OrthogonalizedOptimizer=layers.FusedOptimizer)


def install() -> None:
    packages.VERSIONS.update(dict.fromkeys(NAMES, NEW_ENOUGH))
    for name in ("torch.utils.tensorboard", "torch.utils.tensorboard.writer"):
        sys.modules[name] = packages.pretended_module("tensorboard")
    sys.meta_path.insert(0, EnergonImporter())
