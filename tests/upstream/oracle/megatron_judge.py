"""Runs Megatron-LM's entry script as rank 0 of a case, up to the start of its first step.

That is the parser, validation, the process groups, the first pipeline stage's model with its
optimizer and schedule, the last stage's model, and then the probes of `first_step`.
"""

import argparse
import contextlib
import enum
import functools
import importlib
import os
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from megatron.core import parallel_state
from megatron.core.transformer import cuda_graphs
from megatron.training import arguments, checkpointing, global_vars, initialize, training

from oracle import first_step, outcome
from oracle.cases import Case
from oracle.first_step import Enough, enough, probe
from oracle.outcome import Accepted, needs, progress
from oracle.patching import nothing, replace_everywhere, returning, silence
from oracle.stand_ins import cuda, process_groups, tensors
from oracle.stand_ins.megatron_core import MODEL_CLASSES, ReachedFsdp, built_chunks
from oracle.worker import Answer

HYBRID_FLAGS = ("--hybrid-layer-pattern", "--hybrid-override-pattern")
GPT2_VOCABULARY = 50257
# A case would import these itself. Not every release has them.
LATE_IMPORTS = (
    "megatron.core.models.mamba",
    "megatron.core.models.mimo",
    "megatron.training.determinism",
)


class NoOptimizer:
    """Enough of an optimizer for the schedule of learning rates."""

    def __init__(self) -> None:
        self.param_groups: list[object] = []


def probe_optimizer(build: Callable[..., object], *args: object, **kwargs: object) -> NoOptimizer:
    probe("optimizer", lambda: build(*args, **kwargs))
    return NoOptimizer()


def pad_vocabulary(args: argparse.Namespace) -> None:
    """Stands in for building the tokenizer."""
    if getattr(args, "padded_vocab_size", None) is None:
        multiple = args.make_vocab_size_divisible_by * args.tensor_model_parallel_size
        size = args.vocab_size or GPT2_VOCABULARY
        args.padded_vocab_size = (size + multiple - 1) // multiple * multiple


def build_parser_once() -> None:
    """Megatron-LM reads the source of its classes to build the parser, which is slow."""
    built = arguments.add_megatron_arguments(argparse.ArgumentParser())
    built.parse_known_args([])

    def reuse(empty: argparse.ArgumentParser) -> object:
        built.allow_abbrev = empty.allow_abbrev
        return built

    arguments.add_megatron_arguments = reuse


def cut_off_files() -> None:
    """No logs, compilers, tokenizers or checkpoints."""
    silence(arguments, "_print_args")
    silence(global_vars, "_set_tensorboard_writer", "_set_wandb_writer", "_set_one_logger")
    silence(global_vars, "_set_telemetry", "_set_signal_handler")
    silence(initialize, "_compile_dependencies", "_initialize_tp_communicators", "setup_logging")
    silence(initialize, "init_persistent_async_worker", "enable_batch_invariant_mode")
    silence(training, "set_jit_fusion_options", "append_to_progress_log", "print_datetime")
    silence(training, "set_ideal_affinity_for_current_gpu")
    global_vars._build_tokenizer = pad_vocabulary
    training.load_checkpoint = returning((0, 0))
    training.save_checkpoint = needs("a checkpoint")
    training.upcycling_utils.load_and_upcycle_model = needs("a checkpoint")
    replace_everywhere(checkpointing.load_args_from_checkpoint, needs("a checkpoint"))


def build_stage(set_up: Callable[[], Any]) -> Any:
    """The wrapped model of the present pipeline stage, or None under FSDP."""
    try:
        return set_up()[0]
    except ReachedFsdp:
        progress.notes.append("fsdp")
        training.get_megatron_optimizer_config(global_vars.get_args())
        training.get_optimizer_param_scheduler(NoOptimizer())
        return None


def build_last_stage(set_up: Callable[[], Any], pipeline: process_groups.Group) -> None:
    """Builds its model, and stops before the wrappers, which the first stage has tried."""
    for name, module in list(sys.modules.items()):
        if name.startswith("megatron.training"):
            if hasattr(module, "prepare_existing_model_chunks_for_distributed_training"):
                vars(module)["prepare_existing_model_chunks_for_distributed_training"] = enough
    training.tensor_parallel.set_defaults_if_not_set_tensor_model_parallel_attributes = enough
    for model_class in MODEL_CLASSES:
        model_class.setup_embeddings_and_output_layer = nothing
    pipeline.own_rank = pipeline.size() - 1
    with contextlib.suppress(Enough):
        build_stage(set_up)
    pipeline.own_rank = 0


def probe_step(wrapped: Any, chunks: list[Any]) -> None:
    args, config = global_vars.get_args(), chunks[0].config
    if hasattr(training, "get_train_valid_test_num_samples"):
        training.get_train_valid_test_num_samples()
    if args.cuda_graph_impl == "transformer_engine" and wrapped:
        probe(
            "graphs",
            lambda: cuda_graphs.TECudaGraphHelper(
                model=wrapped,
                config=config,
                seq_length=args.seq_length,
                micro_batch_size=args.micro_batch_size,
                optimizers=[],
            ),
        )
    if config.virtual_pipeline_model_parallel_size:
        first_step.probe_schedule(chunks, args.seq_length, args.micro_batch_size)
    first_step.probe_sequence_split(config, args.seq_length)
    layer = first_step.first_moe_layer()
    if layer is not None:
        first_step.probe_router(layer, config)
        first_step.probe_experts(layer, config)


def build_and_probe(real: Callable[..., object], *args: object, **kwargs: object) -> NoReturn:
    """Takes the place of the function that sets up the model and the optimizer."""
    set_up = functools.partial(real, *args, **kwargs)
    progress.stage = "model"
    wrapped = build_stage(set_up)
    chunks = list(built_chunks)
    pipeline = parallel_state.get_pipeline_model_parallel_group()
    if pipeline.size() > 1:
        build_last_stage(set_up, pipeline)
        first_step.count_layers(chunks[0], range(1, pipeline.size() - 1), with_offsets=True)
    progress.stage = "step"
    probe_step(wrapped, chunks)
    raise Accepted


class MegatronJudge:
    """Making one patches Megatron-LM. Each call of `judge` needs a fork of its own."""

    def __init__(self, megatron: Path) -> None:
        self.megatron = megatron
        self.gpt_script = megatron / "pretrain_gpt.py"
        self.hybrid_script = megatron / "pretrain_hybrid.py"
        if not self.hybrid_script.exists():
            self.hybrid_script = megatron / "pretrain_mamba.py"
        self.import_ahead()
        build_parser_once()
        cut_off_files()
        for name in ("get_megatron_optimizer", "get_megatron_muon_optimizer"):
            if hasattr(training, name):
                setattr(training, name, functools.partial(probe_optimizer, getattr(training, name)))
        training.setup_model_and_optimizer = functools.partial(
            build_and_probe, training.setup_model_and_optimizer
        )

    def import_ahead(self) -> None:
        """What is loaded here need not be loaded by every fork."""
        for script in (self.gpt_script, self.hybrid_script):
            runpy.run_path(str(script))
        for name in LATE_IMPORTS:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
        tensors.load_meta_kernels()

    def is_refusal(self, error: BaseException) -> bool:
        """An exception outside Megatron-LM's files is a stand-in's, but for those it asks for."""
        if isinstance(error, (argparse.ArgumentError, SystemExit)):
            return True
        # Some flags are looked up in an enum, with no list of choices to catch a wrong name.
        if isinstance(error, KeyError) and outcome.innermost_frame(error).filename == enum.__file__:
            return True
        return outcome.raised_in(error, self.megatron)

    def judge(self, case: Case) -> Answer:
        cuda.pretend_gpu(case.gpu)
        os.environ.update(case.env)
        process_groups.pretend_world(case.gpus)
        script = self.gpt_script
        if any(word.startswith(HYBRID_FLAGS) for word in case.words):
            script = self.hybrid_script
        sys.argv = [str(script), *case.words]
        progress.stage = "args"
        run_script = functools.partial(runpy.run_path, str(script), run_name="__main__")
        return outcome.answer(case, run_script, self.is_refusal, [self.megatron])
