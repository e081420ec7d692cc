"""Sets a process up to run a checkout on a CPU. Call one of these, once, before importing torch.

The order of the imports is the point of this file: a library decides at its import which packages
are there, and keeps the functions that it finds.
"""

import argparse
import importlib
import logging
import os
import socket
import sys
import warnings
from pathlib import Path
from typing import NoReturn

from oracle.outcome import needs
from oracle.patching import replace

TUNING_PREFIXES = ("NCCL_", "NVTE_", "CUDA_", "PYTORCH_")


def raise_parser_error(parser: argparse.ArgumentParser, message: str) -> NoReturn:
    raise argparse.ArgumentError(None, message)


def isolate() -> None:
    """Keeps the caller's tuning out of the verdicts, and the checkout off the network."""
    for name in list(os.environ):
        if name.startswith(TUNING_PREFIXES):
            del os.environ[name]
    os.environ.update(
        HOME=os.getcwd(),
        HF_HUB_OFFLINE="1",
        NO_VCS_VERSION="1",
        OMP_NUM_THREADS="1",
        TORCHDYNAMO_DISABLE="1",
        TORCH_COMPILE_DISABLE="1",
    )
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    replace(socket.socket, connect=needs("the network"))
    replace(socket, getaddrinfo=needs("the network"))
    replace(argparse.ArgumentParser, error=raise_parser_error)


def install_stand_ins(megatron: Path) -> None:
    from oracle.stand_ins import cuda, packages, process_groups, tensors

    tensors.import_lazy_parts()
    packages.install()
    cuda.install()
    tensors.install()
    process_groups.install()
    sys.path.insert(0, str(megatron))


def patch_megatron_core() -> None:
    importlib.import_module("megatron.training.training")
    from oracle.stand_ins import megatron_core

    megatron_core.install()


def for_import(megatron: Path) -> None:
    """Makes Megatron-LM importable, and changes nothing in it."""
    isolate()
    install_stand_ins(megatron)


def for_megatron(megatron: Path) -> None:
    """Lets Megatron-LM build a model and its optimizer."""
    for_import(megatron)
    patch_megatron_core()


def for_bridge(bridge: Path, megatron: Path) -> None:
    """Makes Bridge importable and its recipes callable, with config.json files from HF_CONFIGS."""
    isolate()
    # transformers comes first, or it would take the pretended packages for real ones.
    from oracle.stand_ins import hugging_face

    install_stand_ins(megatron)
    from oracle.stand_ins import bridge_packages

    bridge_packages.install_optimizer_base()
    patch_megatron_core()
    # These come last, or Megatron-LM would use some of them too.
    bridge_packages.install()
    hugging_face.install(Path(os.environ.get("HF_CONFIGS", ".")))
    sys.path.insert(0, str(bridge / "src"))
    importlib.import_module("megatron.bridge.recipes")
