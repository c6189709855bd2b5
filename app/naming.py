"""Unique names for targets, clips and output files."""

from collections.abc import Iterable
from itertools import chain, count


def make_unique_name(
    name: str,
    existing_names: Iterable[str],
    template: str = "{name} ({number})",
    *,
    ignore_case: bool = False,
) -> str:
    """Return `name`, or if it exists, `template` with the lowest unused number from 2.

    Use `ignore_case` for file names, since many file systems do.
    """
    normalise = str.casefold if ignore_case else str
    existing = set(map(normalise, existing_names))
    numbered = (template.format(name=name, number=number) for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if normalise(candidate) not in existing)
