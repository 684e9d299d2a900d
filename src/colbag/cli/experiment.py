"""``colbag experiment NAME``."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from colbag.cli import options
from colbag.experiments import EXPERIMENTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n".join(f"  {name:12}{summary}" for name, summary in EXPERIMENTS.items())
    parser.add_argument("name", choices=EXPERIMENTS, metavar="NAME", help="one of those below")
    parser.add_argument("--full", action="store_true", help="the size that the docs report")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write plots and CSV here")
    parser.add_argument(
        "--data", type=Path, metavar="PATH", help="a data set; for trials, a biped's URDF"
    )
    parser.add_argument("--dask", metavar="ADDRESS", help="run seeds on this Dask scheduler")
    options.add_method(parser, default=None)
    options.add_seed(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from colbag.experiments import harness

    plan = harness.Plan(arguments.seed, arguments.full, arguments.method, arguments.data)
    if arguments.out:
        harness.prepare_output(arguments.out)
    with harness.workers(arguments.dask):
        report = import_module(f"colbag.experiments.{arguments.name}").run(plan)
    if arguments.json:
        options.print_json({"rows": report.rows})
    else:
        options.print_table(report.rows)
    print(report.note, file=sys.stderr)
    if arguments.out:
        harness.write_report(report, arguments.out, arguments.name)
