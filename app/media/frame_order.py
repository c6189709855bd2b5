"""The order of image files, from the counters, decimals, signed numbers, dates and times in their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from .source import MediaError

_NUMBER = re.compile(r"((?:(?<!\d)-)?\d+(?:[.,]\d+)*(?:e[-+]\d\d(?!\d))?)")
_TIME_UNIT = re.compile(r"(?<=\d)[ _]?([mμun]?s|sec|min|h)(?![a-z]|\d)")
_MONTH = re.compile(
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?)(?![a-z])"
)
_YEAR_LAST_DATE = re.compile(r"(?<!\d)(?<!\d[-.])(\d\d?)([-._])(\d\d?)\2((?:19|20)\d\d)(?!\d)")
_TWELVE_HOUR_TIME = re.compile(r"(?<!\d)(\d\d?)([-.:_]\d\d(?:[-.:_]\d\d)?)[\s_-]?([ap])m(?![a-z])")

type _SortKey = tuple[int | Decimal, ...]


def sort_frames(paths: Sequence[Path]) -> list[Path]:
    """In numeric order. Raises MediaError if a frame is duplicated or the names allow several orders."""
    _check_duplicates(paths)
    stems = [_TWELVE_HOUR_TIME.sub(_format_24_hour_time, path.stem.casefold()) for path in paths]
    _check_comparable(paths, stems)
    order, *alternatives = (order for names in _rewrite_dates(stems) for order in _list_orders(paths, names))
    for alternative in alternatives:
        for first, second in zip(order, alternative, strict=True):
            if first != second:
                raise _create_order_error(first, second)
    return order


def _create_order_error(first: Path, second: Path) -> MediaError:
    return MediaError(
        f"the order of {first.name} and {second.name} in {first.parent} is ambiguous: "
        "rename the files with a frame number, such as 0001, 0002"
    )


def _check_duplicates(paths: Sequence[Path]) -> None:
    path_by_stem: dict[str, Path] = {}
    for path in sorted(paths):
        unpadded_stem = re.sub(r"(?<!\d)(?<!\d[.,])0+(?=\d)", "", path.stem.casefold())
        other = path_by_stem.setdefault(unpadded_stem, path)
        if other.suffix != path.suffix:
            raise MediaError(
                f"{path.parent} has the same frame as both {other.name} and {path.name}: "
                "keep one file format in the directory"
            )


def _check_comparable(paths: Sequence[Path], stems: list[str]) -> None:
    """Rejects names that differ in a time unit or month name, which no number orders."""
    for pattern in (_TIME_UNIT, _MONTH):
        first_by_template: dict[str, tuple[str, Path]] = {}
        for path, stem in zip(paths, stems, strict=True):
            if match := pattern.search(stem):
                template = _NUMBER.sub("/", pattern.sub("", stem))
                word, other = first_by_template.setdefault(template, (match[1], path))
                if word != match[1]:
                    raise _create_order_error(other, path)


def _format_24_hour_time(match: re.Match[str]) -> str:
    return f"{int(match[1]) % 12 + 12 * (match[3] == 'p')}{match[2]}"


def _rewrite_dates(stems: list[str]) -> list[list[str]]:
    """`stems` with year-first dates, once for each of day-first and month-first that fits them all."""
    dates = [match for stem in stems if (match := _YEAR_LAST_DATE.search(stem))]
    variants = [
        [_YEAR_LAST_DATE.sub(rf"\4-\{month}-\{day}", stem, count=1) for stem in stems]
        for month, day in ((3, 1), (1, 3))
        if len(dates) > len(stems) / 2
        and all(1 <= int(date[month]) <= 12 and 1 <= int(date[day]) <= 31 for date in dates)
    ]
    return variants or [stems]


def _list_orders(paths: Sequence[Path], stems: list[str]) -> list[list[Path]]:
    """The orders under two parses of the numbers in `stems`, which differ only where those are ambiguous."""
    from natsort import natsorted, ns  # Slow to import, and only a directory needs it.

    entries = natsorted(
        zip(stems, paths, strict=True), key=lambda entry: (entry[0], entry[1].name), alg=ns.IGNORECASE
    )
    parts = [_NUMBER.split(stem) for stem, _ in entries]
    # Files whose names differ only in their numbers are reordered among themselves.
    indices_by_template = defaultdict(list)
    for index, name_parts in enumerate(parts):
        indices_by_template[tuple(name_parts[::2])].append(index)
    orders = [[path for _, path in entries] for _ in range(2)]
    for template, indices in indices_by_template.items():
        columns = [
            _parse_column([parts[index][2 * column + 1] for index in indices], prefix, suffix)
            for column, (prefix, suffix) in enumerate(pairwise(template))
        ]
        for variant, order in enumerate(orders):
            rows = sorted(zip(*(column[variant] for column in columns), indices, strict=True))
            for index, row in zip(indices, rows, strict=True):
                order[index] = entries[row[-1]][1]
    return orders


def _parse_column(tokens: list[str], prefix: str, suffix: str) -> list[list[_SortKey]]:
    """Two lists of sort keys for the numbers between `prefix` and `suffix`, equal unless ambiguous."""
    return [
        [_parse_number(token, is_decimal=is_decimal, is_signed=is_signed) for token in tokens]
        for is_decimal, is_signed in zip(
            _detect_decimals(tokens, suffix), _detect_signs(tokens, prefix), strict=True
        )
    ]


def _split_fields(token: str) -> list[str]:
    """An even count of fields may end in a fraction: 0.5 and 12.30.05.5 can, 2024.1.5 cannot."""
    return re.split("[.,]", token.removeprefix("-"))


def _parse_number(token: str, *, is_decimal: bool = True, is_signed: bool = False) -> _SortKey:
    fields = _split_fields(token)
    if is_decimal and len(fields) % 2 == 0:
        fields[-2:] = [".".join(fields[-2:])]
    first, *others = map(Decimal, fields)
    return first.copy_negate() if is_signed and token.startswith("-") else first, *others


def _detect_decimals(tokens: list[str], suffix: str) -> tuple[bool, bool]:
    """Whether 1.10 is a decimal or two counters; both values if `tokens` fit both."""
    fractions = [fields[-1] for fields in map(_split_fields, tokens) if len(fields) % 2 == 0]
    widths = set(map(len, fractions))
    if len(widths) <= 1 or _TIME_UNIT.match(f"0{suffix}", 1):
        return True, True
    # A zero-padded counter is never wider than its padding while it has a leading zero.
    shortest = min(widths)
    if any("e" in digits or (digits[0] == "0" and len(digits) > shortest) for digits in fractions):
        return True, True
    values = set(map(_parse_number, tokens))
    if len(values) < len({_parse_number(token, is_decimal=False) for token in tokens}):
        return False, False  # 1.1 and 1.10 both occur.
    steps = {later[-1] - earlier[-1] for earlier, later in pairwise(sorted(values))}
    return True, len(values) > 2 and len(steps) == 1


def _detect_signs(tokens: list[str], prefix: str) -> tuple[bool, bool]:
    """Whether a hyphen before a number is a minus sign or a separator; both values if it is ambiguous."""
    hyphenated = {_parse_number(token) for token in tokens if token.startswith("-")}
    if not hyphenated:
        return False, False
    plain = {_parse_number(token) for token in tokens if not token.startswith("-")}
    follows_letter = prefix[-1:].isalpha()
    if plain:
        return True, not follows_letter or (0,) in plain or bool(plain & hyphenated)
    is_separator = follows_letter or prefix.endswith("-") or (0,) in hyphenated
    return not is_separator, False
