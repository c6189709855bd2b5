"""Parsers of values as argparse types."""

from argparse import ArgumentTypeError
from collections.abc import Callable


def create_argument_type[Value](parse: Callable[[str], Value]) -> Callable[[str], Value]:
    """An argparse type that shows the parser's own message."""

    def parse_argument(text: str) -> Value:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return parse_argument
