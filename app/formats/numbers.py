"""Parsing of typed numbers, with a decimal point or a decimal comma."""

import math
import re

MAX_MAGNITUDE = 1e30
"""The maximum magnitude, and the inverse of the minimum. Products of such numbers do not overflow."""
MAX_COORDINATE_PX = 1e7
"""The maximum magnitude of a coordinate, in pixels."""

_ASCII_MARKS = str.maketrans("−－．，,", "--...")


def parse_float(text: str) -> float:
    """Like `float`, but also accepts a decimal comma, and Unicode minus signs and full-width marks."""
    return float(text.translate(_ASCII_MARKS))


def parse_number(text: str) -> float:
    """A finite number, or a ValueError. "1,5" is 1.5; "1,500" is rejected as ambiguous."""
    text = text.strip()
    if re.fullmatch(r"[-+−]?[1-9]\d{0,2}[,，]\d{3}", text):
        as_thousands, as_decimal = re.sub("[,，]", "", text), re.sub("[,，]", ".", text)
        raise ValueError(f"{text} is ambiguous: write {as_thousands} or {as_decimal}")
    try:
        number = parse_float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is not a number")
    if number and not 1 / MAX_MAGNITUDE <= abs(number) <= MAX_MAGNITUDE:
        raise ValueError(f"{text} is too {'large' if abs(number) > 1 else 'small'}")
    return number


def parse_integer(text: str, minimum: int = 0) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text.strip()):
        raise ValueError(f"{text.strip()} is ambiguous: write integers without a point")
    number = parse_number(text)
    if number != int(number) or number < minimum:
        raise ValueError(f"{text.strip()} is not an integer of at least {minimum}")
    return int(number)


def split_numbers(text: str) -> list[str]:
    """The items of a list such as "1,2", "(1, 2)", "1 2" or, with decimal commas, "1,5;2" or "1,5 2"."""
    text = text.strip().strip("()[]").replace('"', "").strip()
    if ";" in text:
        items = text.split(";")
    elif re.search(r"[\w.]\s+[-+−\w]", text) and not re.search(r",\s|\s,|,\S*,", text):
        items = text.split()
    else:
        items = re.split(r"\s*,\s*|\s+", text)
    return [item.strip() for item in items]


def parse_numbers(text: str, names: str) -> tuple[float, ...]:
    """One number for each of the comma-separated `names`, such as "X,Y,W,H"."""
    items = split_numbers(text)
    count = names.count(",") + 1
    if len(items) != count:
        raise ValueError(f"expected {count} numbers {names}, not {text.strip()!r}")
    return tuple(map(parse_number, items))
