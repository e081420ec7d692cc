"""Judges each case in a fork, so that one import serves all and no case sees another's traces."""

import gc
import json
import os
import signal
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TextIO

from oracle.cases import Case
from oracle.worker import Answer

TIMEOUT_SECONDS = 120
MAX_FORKS = 8

Judge = Callable[[Case], Answer]


@dataclass
class Fork:
    case: Case
    pid: int
    pipe: int


def start(case: Case, judge: Judge) -> Fork:
    reader, writer = os.pipe()
    pid = os.fork()
    if pid:
        os.close(writer)
        return Fork(case, pid, reader)
    try:
        os.close(reader)
        signal.alarm(TIMEOUT_SECONDS)
        answer = judge(case)
        signal.alarm(0)  # a long answer waits in the pipe for its turn
        with os.fdopen(writer, "w") as pipe:
            json.dump(answer, pipe)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def finish(fork: Fork) -> str:
    with os.fdopen(fork.pipe) as pipe:
        answer = pipe.read()
    _, status = os.waitpid(fork.pid, 0)
    if status or not answer:
        return json.dumps({"id": fork.case.id, "verdict": "none", "stage": "-", "why": "died"})
    return answer


def answer_each(cases: list[Case], judge: Judge, out: TextIO) -> None:
    """Writes a line of JSON for each case, in their order."""
    # A collection in a fork would touch, and so copy, every page of the imported modules.
    gc.collect()
    gc.freeze()
    gc.disable()
    at_once = min(len(os.sched_getaffinity(0)), MAX_FORKS)
    running: deque[Fork] = deque()
    for case in cases:
        if len(running) == at_once:
            print(finish(running.popleft()), file=out, flush=True)
        running.append(start(case, judge))
    for fork in running:
        print(finish(fork), file=out, flush=True)
