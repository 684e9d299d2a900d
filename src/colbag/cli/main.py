"""Choose the subcommand. Only its module is imported, so help comes at once.

A subcommand's module has ``add_arguments(parser)`` and ``run(arguments)``.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from colbag.errors import exit_status

COMMANDS = {
    "humanoid": "run a robot that feels pain and learns",
    "dino": "teach the Dino game in a browser, and merge what several people taught",
    "pain": "calibrate and detect touch and pain in recorded logs",
    "servos": "find, calibrate and check real servos",
    "imitate": "learn from recorded play",
    "experiment": "rerun a published experiment",
}


def build_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """Return a parser that knows the options of the subcommand in ``words``."""
    parser = argparse.ArgumentParser(
        prog="colbag",
        description="A sense of pain for small servo robots, and skills learned from people.",
    )
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if words and words[0] == name:
            import_module(f"colbag.cli.{name}").add_arguments(subparser)
    return parser


def _dispatch(words: Sequence[str]) -> int | None:
    arguments = build_parser(words).parse_args(words)
    status: int | None = import_module(f"colbag.cli.{arguments.command}").run(arguments)
    return status


def main(words: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    return exit_status(lambda: _dispatch(sys.argv[1:] if words is None else words))
