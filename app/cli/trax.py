"""`dcftrack trax`: a tracker for the VOT toolkit."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from . import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_tracker_options(parser)


def run(arguments: Namespace) -> int:
    if find_spec("trax") is None:
        raise ValueError('TraX is not installed: run pip install ".[toolkits]" in the checkout')
    from ..adapters.trax import serve

    (tracker,) = options.parse_tracker_choices([arguments.tracker], arguments).values()
    serve(tracker)
    return 0
