"""How a command ends when it cannot do its work: one message, and status 2."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn


class Failure(Exception):
    """Something that the person who runs the command can mend."""


class BadUsage(Exception):
    """The command line has none of the command's forms."""


def run_command(main: Callable[[list[str]], int], usage: str) -> NoReturn:
    if sys.argv[1:] in (["-h"], ["--help"]):
        print(usage.strip())
        sys.exit(0)
    try:
        sys.exit(main(sys.argv[1:]))
    except BadUsage:
        print(usage.strip(), file=sys.stderr)
    except (Failure, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
    sys.exit(2)
