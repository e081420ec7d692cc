"""The worker: python -m oracle JOB CHECKOUT..., as `worker.run` starts it.

A job writes its result to `out`. It imports the modules that import a checkout only after
`prepare` has made that possible.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from oracle import cases, flags, forks, prepare


def list_flags(out: TextIO, megatron: Path) -> None:
    prepare.for_import(megatron)
    from megatron.training.arguments import add_megatron_arguments

    out.write(flags.to_json(flags.of_parser(add_megatron_arguments(argparse.ArgumentParser()))))


def judge_megatron(out: TextIO, megatron: Path) -> None:
    prepare.for_megatron(megatron)
    from oracle.megatron_judge import MegatronJudge

    forks.answer_each(cases.from_lines(sys.stdin), MegatronJudge(megatron).judge, out)


def judge_bridge(out: TextIO, bridge: Path, megatron: Path) -> None:
    prepare.for_bridge(bridge, megatron)
    from oracle.bridge_judge import BridgeJudge

    forks.answer_each(cases.from_lines(sys.stdin), BridgeJudge(bridge, megatron).judge, out)


def list_recipes(out: TextIO, bridge: Path, megatron: Path) -> None:
    prepare.for_bridge(bridge, megatron)
    from oracle.bridge_recipes import table_of

    json.dump(table_of(bridge), out)


JOBS: dict[str, Callable[..., None]] = {
    "list-flags": list_flags,
    "list-recipes": list_recipes,
    "judge-megatron": judge_megatron,
    "judge-bridge": judge_bridge,
}


def main() -> None:
    job, *checkouts = sys.argv[1:]
    # What the checkout prints must not mix with the result.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as out:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        JOBS[job](out, *map(Path, checkouts))
    # PyTorch's handlers at exit would trip over the stand-ins.
    os._exit(0)


if __name__ == "__main__":
    main()
