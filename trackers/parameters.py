"""Tracker parameters: frozen dataclasses whose ranges and help text also generate forms and flags.

A config's field is either a parameter, `Annotated[type, ParameterSpec(...)]`, or a nested dataclass of
thresholds. Thresholds are set by dotted names, such as `search.min_score_near`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from numbers import Integral, Real
from pathlib import PurePath
from typing import Annotated, Any, get_args, get_type_hints

Value = bool | int | float | str

MAX_THRESHOLD = 10_000


@dataclass(frozen=True)
class ParameterSpec:
    """The meaning and the allowed values of a parameter."""

    help: str
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()


Positive = Annotated[float, ParameterSpec("", 1e-6, MAX_THRESHOLD)]
"""A threshold that is a divisor. Other floats may be 0, and integers are at least 1."""
Fraction = Annotated[float, ParameterSpec("", 0, 1)]
"""A threshold that is a rate, or a fraction of a whole."""


@dataclass(frozen=True)
class Parameter:
    """One parameter of one tracker. Numbers have a range; text has choices or is free."""

    name: str
    value_type: type
    default: Value
    help: str
    minimum: float | None
    maximum: float | None
    choices: tuple[str, ...]

    def validate_value(self, value: Any) -> Value:
        """Return the value as this parameter's type, or raise a ValueError that says what is allowed."""
        if self.value_type is bool:
            is_valid = isinstance(value, bool)
            expected = "true or false"
        elif self.value_type is str:
            # A path, or a number such as layers=16, means its text.
            value = str(value) if type(value) is int or isinstance(value, PurePath) else value
            is_valid = isinstance(value, str) and (not self.choices or value in self.choices)
            expected = f"one of {', '.join(self.choices)}" if self.choices else "text"
        else:
            number_type, noun = (Integral, "an integer") if self.value_type is int else (Real, "a number")
            is_valid = isinstance(value, number_type) and not isinstance(value, bool)
            is_valid = is_valid and self.minimum <= value <= self.maximum
            expected = f"{noun} from {self.minimum:g} to {self.maximum:g}"
        if not is_valid:
            raise ValueError(f"{self.name} must be {expected}, not {value!r}")
        return self.value_type(value)

    def parse_value(self, text: str) -> Value:
        """Return the value of typed text."""
        value: Any = text
        if self.value_type is bool:
            value = {"true": True, "false": False}.get(text.strip().lower(), text)
        elif self.value_type is not str:
            try:
                value = self.value_type(text)
            except ValueError:
                value = text
        return self.validate_value(value)


def list_parameters(config_class: Any) -> Iterator[Parameter]:
    """Yield a config's parameters, and its thresholds under their dotted names."""
    hints = get_type_hints(config_class, include_extras=True)
    for field in fields(config_class):
        hint = hints[field.name]
        if is_dataclass(hint):
            for threshold in list_parameters(hint):
                yield replace(threshold, name=f"{field.name}.{threshold.name}")
        else:
            value_type, spec = get_args(hint) or (hint, ParameterSpec("", int(hint is int), MAX_THRESHOLD))
            default: Any = field.default
            yield Parameter(
                field.name, value_type, default, spec.help, spec.minimum, spec.maximum, spec.choices
            )


def apply_parameters[Config](config: Config, values: Mapping[str, Value]) -> Config:
    """Return a copy of a config with these values, whose names may be dotted."""
    changes: dict[str, Any] = {}
    for name, value in values.items():
        group, _, threshold = name.partition(".")
        changes[group] = (
            replace(changes.get(group, getattr(config, group)), **{threshold: value}) if threshold else value
        )
    return replace(config, **changes)  # type: ignore[type-var]
