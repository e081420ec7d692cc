"""The rows of a table of etc/bridge, from calling Megatron-Bridge's own code."""

import argparse
import enum
import importlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

from oracle.bridge_table import BENCHMARK, Fields, Table
from oracle.outcome import NoVerdict
from oracle.stand_ins.cuda import pretend_gpu

RECIPE_NAME = re.compile(r"[a-z].*_(pretrain|sft|peft|finetune|lora)(_.*)?_config")
LAYOUT = "pipeline_model_parallel_layout"
LAYER_SYMBOLS = {"embedding": "E", "decoder": "t", "mtp": "m", "loss": "L"}
MAX_STAGES = 64
OPTION_KINDS = {"int": "integer", "float": "real", "bool_arg": "boolean"}
NOT_TEXT = ("Wan", "Flux", "VL", "Omni", "Audio", "Diffusion")


def layout_text(stages: Any) -> str:
    if not isinstance(stages, list):
        return value_text(stages)
    return "|".join("".join(LAYER_SYMBOLS[layer] for layer in stage) for stage in stages)


def value_text(value: Any) -> str:
    """A value as an override would give it, without quotes."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(value_text(item) for item in value) + "]"
    if isinstance(value, dict):
        return "{}"
    text = str(value).replace(os.getcwd(), ".").replace(str(Path.home()), "~")
    return " ".join(text.split())


def flatten(tree: dict[str, Any], prefix: str = "") -> Fields:
    fields: Fields = {}
    for name, value in tree.items():
        if isinstance(value, dict) and value:
            fields.update(flatten(value, f"{prefix}{name}."))
        elif name == LAYOUT:
            fields[prefix + name] = layout_text(value)
        else:
            fields[f"{prefix}{name}"] = value_text(value)
    return fields


def overridable(config: Any, prefix: str = "") -> Fields:
    """The fields that Bridge shows to Hydra. Any other key is refused."""
    utils = importlib.import_module("megatron.bridge.training.utils.omegaconf_utils")
    return flatten(utils._dataclass_to_omegaconf_dict(config), prefix)


def rebuilt_layouts(model: Any) -> Fields:
    builder = getattr(model, "_pipeline_model_parallel_layout_builder", None)
    layouts: Fields = {}
    for pp, vpp in product(range(1, MAX_STAGES + 1), repeat=2):
        if builder is None or pp * vpp > MAX_STAGES:
            continue
        try:
            layouts[f"_layout.{pp}x{vpp}"] = layout_text(builder(pp, vpp))
        except ValueError:
            pass
    return layouts


def recipe_fields(config: Any) -> Fields:
    fields = overridable(config) | rebuilt_layouts(config.model)
    fields["_model"] = type(config.model).__name__
    fields["_dataset"] = type(config.dataset).__name__
    fields["_adapter_training"] = value_text(config.peft is not None)
    return fields


def call_recipe(function: Callable[[], Any]) -> Fields:
    """Some recipes look at the GPU, and do without DeepEP where it is not supported."""
    pretend_gpu("h100")
    fields = recipe_fields(function())
    pretend_gpu("gb200")
    for key, value in recipe_fields(function()).items():
        if fields.get(key) != value:
            fields["_without_deepep." + key] = value
    return fields


def import_script(bridge: Path, folder: str, name: str) -> Any:
    sys.path.insert(0, str(bridge / "scripts" / folder))
    return importlib.import_module(name)


def is_default_size(bridge: Path, name: str) -> bool:
    """Whether the performance runner takes this recipe for a size that has none of its own."""
    utils = import_script(bridge, "performance", "utils.utils")
    parts = BENCHMARK.fullmatch(name)
    if not parts:
        return False
    model, task, gpu, precision, variant = parts.groups()
    try:
        chosen = utils._first_matching_perf_recipe_name(
            model_recipe_name=model, task=task, gpu=gpu, precision=precision, config_variant=variant
        )
    except ValueError:
        return False
    return bool(chosen == name)


def recipe_rows(bridge: Path) -> Iterator[tuple[str, Fields]]:
    """Each name that run_recipe.py takes. Only a text recipe that can be called has fields."""
    # Gemma's recipes load a tokenizer only to see whether it outgrows the model's vocabulary.
    tokenizers = importlib.import_module("transformers").AutoTokenizer
    tokenizers.from_pretrained = lambda *arguments, **options: ()
    runner = import_script(bridge, "training", "recipe_runner")
    metadata = import_script(bridge, "training", "recipe_metadata")
    names = set(metadata.benchmark_recipe_names()) | set(vars(runner.library_recipe_package()))
    for module in runner.library_h100_modules():
        names |= set(vars(importlib.import_module(module)))

    for name in sorted(filter(RECIPE_NAME.fullmatch, names)):
        is_benchmark = metadata.resolved_benchmark_recipe_metadata(name) is not None
        if is_benchmark:
            function = runner.find_benchmark_recipe(name)
        else:
            function = runner.find_library_recipe(name)
        if function is None:
            continue
        fields: Fields = {}
        try:
            if metadata.recipe_step(name) in metadata.TEXT_FORWARD_STEPS:
                fields = call_recipe(function)
        except (Exception, NoVerdict):
            pass
        if any(word in fields.get("_model", "") for word in NOT_TEXT):
            fields = {}
        if fields:
            fields["_function"] = function.__name__
            fields["_benchmark"] = value_text(is_benchmark)
            fields["_default_size"] = value_text(is_benchmark and is_default_size(bridge, name))
        yield name, fields


def option_fields(parser: argparse.ArgumentParser) -> Fields:
    fields: Fields = {}
    for action in parser._actions:
        name = max(action.option_strings, key=lambda spelling: ("_" in spelling, len(spelling)))
        kind = OPTION_KINDS.get(getattr(action.type, "__name__", ""), "text")
        if action.choices and getattr(action.type, "__name__", "") != "lower_str":
            kind = value_text([str(choice) for choice in action.choices])
        if action.nargs == 0:
            kind = "switch"
        elif action.nargs is not None:
            kind = {"?": "optional", "*": "list", "+": "list"}[str(action.nargs)]
        fields.update(dict.fromkeys(action.option_strings, name))
        fields[name] = kind
        if action.required:
            fields["_required." + name] = "true"
    return fields


def runner_rows(bridge: Path) -> Iterator[tuple[str, Fields]]:
    script = import_script(bridge, "training", "run_recipe")
    fields = option_fields(script._build_parser())
    fields.update({f"_sets.--{option}": key for option, key in script.COMMON_OVERRIDE_FIELDS})
    yield "run_recipe.py", fields
    parser = import_script(bridge, "performance", "argument_parser").parse_cli_args()
    yield "run_script.py", option_fields(parser)


def section_rows() -> Iterator[tuple[str, Fields]]:
    """What can take the place of a whole section."""
    precision = importlib.import_module("megatron.bridge.training.mixed_precision")
    overlap = importlib.import_module("megatron.bridge.training.comm_overlap")
    datasets = importlib.import_module("megatron.bridge.recipes.utils.dataset_utils")

    yield "comm_overlap", overridable(
        overlap.CommOverlapConfig(tp_comm_overlap=False), "comm_overlap."
    )
    yield "mixed_precision", overridable(precision.MixedPrecisionConfig(), "mixed_precision.")
    for name, make in sorted(precision.MIXED_PRECISION_RECIPES.items()):
        yield f"mixed_precision={name}", overridable(make(), "mixed_precision.")
    for name, preset in sorted(datasets.DATASET_PRESETS.items()):
        try:
            dataset = preset(argparse.Namespace(model=None))
        except (Exception, NoVerdict):
            continue
        fields = overridable(dataset, "dataset.")
        yield f"dataset={name}", fields | {"_dataset": type(dataset).__name__}


def table_of(bridge: Path) -> Table:
    return dict([*runner_rows(bridge), *section_rows(), *recipe_rows(bridge)])
