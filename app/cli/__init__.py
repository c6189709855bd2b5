"""The `dcftrack` command. Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`."""

import logging
import os
import re
import sys
from argparse import ArgumentError, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper

from ..logs import start_logging
from ..startup import optimize_startup, restart_if_ascii_locale
from .redacted_output import print_redacted_traceback, redact_output

logger = logging.getLogger(__name__)

COMMANDS = {
    "track": "track boxes through a video and export their trajectories",
    "batch": "track every job in a list, on all cores",
    "export": "convert a project to any export format",
    "eval": "score trackers on annotated clips",
    "train": "learn features for cfnet, ccot or eco from annotated clips",
    "trackers": "list the trackers, or one tracker's parameters",
    "trax": "serve a tracker to the VOT toolkit",
}
"""Without a command, the window opens."""

FAILED, PARTIAL, INTERRUPTED = 1, 3, 130
"""Exit statuses. Invalid arguments give 2."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Without `arguments`, it uses `sys.argv` and also applies process-wide settings."""
    if arguments is None:
        restart_if_ascii_locale()
        arguments = sys.argv[1:]
        optimize_startup()
        start_logging(arguments)
        sys.excepthook = lambda _, error, __: _report_uncaught_error(error)
        if isinstance(sys.stdout, TextIOWrapper):
            # On Windows, a file or a pipe gets a code page that cannot encode most of Unicode.
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    with redact_output(arguments):
        return _run_command(arguments)


def _report_uncaught_error(error: BaseException) -> None:
    logger.critical("uncaught error", exc_info=error)
    print_redacted_traceback(sys.argv[1:], error)


def _run_command(arguments: Sequence[str]) -> int:
    tokens = _attach_negative_values(arguments)
    if tokens and tokens[0] in COMMANDS:
        name = tokens.pop(0)
        parser = ArgumentParser(f"dcftrack {name}", description=COMMANDS[name])
    else:
        name = "window"
        listing = "".join(f"\n  {command:10}{summary}" for command, summary in COMMANDS.items())
        parser = ArgumentParser(
            "dcftrack",
            description="Open the tracker's window.",
            epilog=f"commands (see dcftrack COMMAND --help):{listing}",
            formatter_class=RawDescriptionHelpFormatter,
        )
    try:
        command = import_module(f".{name}", __package__)
        command.add_arguments(parser)
        return command.run(parser.parse_args(tokens))
    except ArgumentError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        print("dcftrack: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # A reader such as `head` has closed the pipe. Without this, the flush at exit would report it.
        with suppress(OSError), open(os.devnull, "wb") as null:  # noqa: PTH123
            os.dup2(null.fileno(), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        from ..jobs.errors import EXPECTED_ERRORS, format_error

        if not isinstance(error, EXPECTED_ERRORS):
            raise
        logger.warning("the command failed", exc_info=error)
        print(f"dcftrack: error: {format_error(error)}", file=sys.stderr)
        return FAILED


def _attach_negative_values(tokens: Sequence[str]) -> list[str]:
    """argparse would parse the value in `--box -5,10,40,40` as an option."""
    attached: list[str] = []
    for token in tokens:
        if re.match(r"-\.?\d", token) and attached and re.fullmatch(r"--[\w-]+", attached[-1]):
            attached[-1] += f"={token}"
        else:
            attached.append(token)
    return attached
