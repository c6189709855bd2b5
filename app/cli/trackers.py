"""`dcftrack trackers`: what `--tracker` and `--set` accept."""

from argparse import ArgumentParser, Namespace

from ...trackers import DEFAULT_TRACKER, Parameter, describe, names, summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="show this tracker's parameters")
    parser.add_argument("--thresholds", action="store_true", help="also show its internal thresholds")


def run(arguments: Namespace) -> int:
    if arguments.name is None:
        for name in names():
            print(f"{name:13}{summary(name)}{' (default)' if name == DEFAULT_TRACKER else ''}")
        return 0
    print(f"{arguments.name}: {summary(arguments.name)}\n")
    for parameter in describe(arguments.name, arguments.thresholds):
        default = str(parameter.default).lower() if parameter.value_type is bool else parameter.default
        print(f"  --set {parameter.name}={default}  ({_describe_allowed_values(parameter)})")
        if parameter.help:
            print(f"      {parameter.help}")
    return 0


def _describe_allowed_values(parameter: Parameter) -> str:
    if parameter.value_type is bool:
        return "true, false"
    if parameter.value_type is str:
        return ", ".join(parameter.choices) or "text"
    return f"{parameter.minimum:g} to {parameter.maximum:g}"
