"""Runs one of Bridge's entry scripts as rank 0 of a case, up to the start of its first step.

The stages are "recipe" (the parser, the recipe and its overrides), "validate", "groups", "model"
(the first pipeline stage's, with its optimizer) and "step" (the probes of `first_step`).
"""

import functools
import importlib
import os
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from megatron.bridge.training import config as bridge_config
from megatron.bridge.training import initialize, setup
from megatron.bridge.training.utils import omegaconf_utils
from megatron.core import parallel_state, timers

from oracle import first_step, outcome
from oracle.cases import Case
from oracle.flatten import flatten
from oracle.outcome import Accepted, needs, progress
from oracle.patching import nothing, replace, replace_everywhere, returning, silence
from oracle.stand_ins import cuda, process_groups, tensors
from oracle.stand_ins.megatron_core import ReachedFsdp, built_chunks
from oracle.worker import Answer

FALLBACK_VOCABULARY = 32000


def import_ahead(bridge: Path) -> None:
    """What is loaded here need not be loaded by every fork."""
    importlib.import_module("megatron.bridge.training.gpt_step")
    importlib.import_module("megatron.bridge.training.pretrain")
    for family in sorted(bridge.glob("src/megatron/bridge/perf_recipes/*/__init__.py")):
        importlib.import_module(f"megatron.bridge.perf_recipes.{family.parent.name}")
    omegaconf_utils.OverridesParser.create().parse_overrides(["a.b=1", "c=[d,e]", "f='g'"])
    tensors.load_meta_kernels()


def cut_off_files() -> None:
    """No logs, compilers or checkpoints, and no second process."""
    silence(bridge_config.ConfigContainer, "print_yaml", "log_non_default_values")
    silence(initialize, "compile_helpers", "_initialize_tp_communicators")
    silence(setup, "set_jit_fusion_options", "setup_logging")
    silence(timers.Timer, "start", "stop")
    # The real hook loads the pretrained checkpoint.
    setup._create_peft_pre_wrap_hook = returning(lambda model: model)
    # A script would enter its checkout, and write there.
    replace(os, chdir=nothing, execvpe=needs("to restart itself"))


def run_script(script: Path, arguments: list[str]) -> None:
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.parent))
    if script.match("performance/run_script.py"):
        # Its bootstrap sets the recipe's variables, and would then execute the script.
        replace(os, execvpe=nothing)
        runpy.run_path(str(script.with_name("bootstrap.py")), run_name="__main__")
    runpy.run_path(str(script), run_name="__main__")


class BridgeJudge:
    """Making one patches Bridge. Each call of `judge` needs a fork of its own."""

    def __init__(self, bridge: Path, megatron: Path) -> None:
        self.bridge = bridge
        self.checkouts = [bridge, megatron]
        self.until: str | None = None
        self.inherited_variables: set[str] = set()
        self.config: Any = None
        self.snapshots: dict[str, object] = {}
        import_ahead(bridge)
        cut_off_files()
        validate = bridge_config.runtime_config_update
        replace_everywhere(validate, functools.partial(self.validate, validate))
        replace(
            setup,
            build_tokenizer=self.build_tokenizer,
            _build_distributed_model=functools.partial(self.build, setup._build_distributed_model),
            setup_optimizer=functools.partial(self.build_optimizer, setup.setup_optimizer),
        )

    def validate(self, real: Callable[[Any], object], config: Any) -> None:
        progress.stage = "validate"
        self.config = config
        self.snapshots["given"] = flatten(config)
        real(config)
        self.snapshots["config"] = flatten(config)
        self.snapshots["env"] = {
            name: os.environ[name] for name in os.environ if name not in self.inherited_variables
        }
        if self.until == "validate":
            raise Accepted
        # These would start a process and write files.
        config.checkpoint.async_save = False
        config.logger.log_progress = False
        config.logger.save_config_filepath = None
        progress.stage = "groups"

    def build_tokenizer(self, tokenizer: Any) -> SimpleNamespace:
        size = None
        if tokenizer.tokenizer_type == "NullTokenizer":
            size = getattr(tokenizer, "vocab_size", None)
        size = size or self.config.model.vocab_size or FALLBACK_VOCABULARY
        return SimpleNamespace(vocab_size=size)

    def build(self, real: Callable[..., object], *args: object, **kwargs: object) -> object:
        progress.stage = "model"
        try:
            return real(*args, **kwargs)
        except ReachedFsdp:
            self.probe_step()

    def build_optimizer(self, real: Callable[..., object], *args: object, **kwargs: object) -> None:
        first_step.probe("optimizer", lambda: real(*args, **kwargs))
        if progress.notes and "KeyError Parameter" in progress.notes[-1]:
            # The gradient buffers and the parameter groups disagree, which no stand-in causes.
            real(*args, **kwargs)
        self.probe_step()

    def probe_step(self) -> NoReturn:
        progress.stage = "step"
        chunks = list(built_chunks)
        if not chunks:
            raise Accepted
        model, seq_length = chunks[0].config, self.config.model.seq_length
        stages = parallel_state.get_pipeline_model_parallel_group().size()
        first_step.count_layers(chunks[0], range(1, stages), with_offsets=False)
        if model.virtual_pipeline_model_parallel_size and stages > 1:
            first_step.probe_schedule(chunks, seq_length, self.config.train.micro_batch_size)
        first_step.probe_sequence_split(model, seq_length)
        layer = first_step.first_moe_layer()
        if layer is not None:
            first_step.probe_moe_start(layer, model)
        raise Accepted

    def is_refusal(self, error: BaseException) -> bool:
        """No stand-in acts before validation ends. After it, only the checkouts' checks count."""
        if progress.stage in ("recipe", "validate"):
            return not isinstance(error, ImportError)
        meant = outcome.is_deliberate(error) or isinstance(error, KeyError)
        return meant and outcome.raised_in(error, *self.checkouts)

    def judge(self, case: Case) -> Answer:
        cuda.pretend_gpu(case.gpu)
        process_groups.pretend_world(case.gpus)
        os.environ.update(MASTER_ADDR="none", MASTER_PORT="1")
        # With this, a script believes that it has already restarted with its recipe's variables.
        os.environ["_MB_TRAINING_RECIPE_ENV_BOOTSTRAPPED"] = str(os.getpid())
        self.inherited_variables = set(os.environ)
        os.environ.update(case.env)
        self.until = case.until
        progress.stage = "recipe"
        run = functools.partial(run_script, self.bridge / case.words[0], case.words[1:])
        return outcome.answer(case, run, self.is_refusal, self.checkouts) | self.snapshots
