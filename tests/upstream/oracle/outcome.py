"""How far the case of this process has come, and the ways in which it ends early.

The exceptions derive from BaseException, so that a checkout's `except Exception` lets them pass.
"""

import os
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from oracle.cases import Case
from oracle.worker import Answer

MAX_MESSAGE_CHARACTERS = 400


class Accepted(BaseException):
    """Every check that can run without a GPU has passed."""


class NoVerdict(BaseException):
    """The case needs something that the stand-ins cannot give. The message says what."""


@dataclass
class Progress:
    stage: str = ""  # in "model", new tensors take no memory
    notes: list[str] = field(default_factory=list)  # what was passed over


progress = Progress()


def needs(what: str) -> Callable[..., NoReturn]:
    """A stand-in for a function that cannot work here."""

    def give_up(*args: object, **kwargs: object) -> NoReturn:
        raise NoVerdict(f"needs {what}")

    return give_up


def show_traceback() -> None:
    if os.environ.get("SMOE_TRACEBACK"):
        traceback.print_exc()


def innermost_frame(error: BaseException) -> traceback.FrameSummary:
    return traceback.extract_tb(error.__traceback__)[-1]


def raised_in(error: BaseException, *checkouts: Path) -> bool:
    path = Path(innermost_frame(error).filename)
    return any(path.is_relative_to(checkout) for checkout in checkouts)


def is_deliberate(error: BaseException) -> bool:
    """Whether it comes from an assert or a raise, and not from code that tripped."""
    line = innermost_frame(error).line or ""
    return isinstance(error, AssertionError) or line.startswith("raise")


def last_place(error: BaseException, checkouts: list[Path]) -> str:
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        for checkout in checkouts:
            if path.is_relative_to(checkout):
                return f"{path.relative_to(checkout)}:{frame.lineno}"
    return ""


def describe(error: BaseException, checkouts: list[Path]) -> str:
    """Its type, its message and its place, on one line."""
    message = str(error)[:MAX_MESSAGE_CHARACTERS]
    return " ".join(f"{type(error).__name__} {message} {last_place(error, checkouts)}".split())


def answer(
    case: Case,
    run_script: Callable[[], object],
    is_refusal: Callable[[BaseException], bool],
    checkouts: list[Path],
) -> Answer:
    """Runs an entry script, and turns the way it ends into a verdict."""
    verdict, why = "none", "the script returned"
    try:
        run_script()
    except Accepted:
        verdict, why = "ok", ""
    except NoVerdict as lack:
        why = str(lack)
    except BaseException as error:
        show_traceback()
        why = describe(error, checkouts)
        if is_refusal(error):
            verdict = "refused"
    return {
        "id": case.id,
        "verdict": verdict,
        "why": why,
        "stage": progress.stage,
        "notes": progress.notes,
        "cpu": round(time.process_time(), 2),
    }
