"""The trackers by name. A config is imported on first use, which shortens start-up."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .base import Tracker
from .parameters import Parameter, Value, apply_parameters, list_parameters

if TYPE_CHECKING:
    from .configs.base import TrackerConfig


class RegistryEntry(NamedTuple):
    config_path: str
    """The module in `configs` and the class in it."""
    summary: str
    is_point_tracker: bool = False
    algorithm_version: int = 1
    """Raise it when the same parameters and images give other results."""
    gives_masks: bool = False
    """The default of the parameter `masks`, which is known here without importing the config."""


SCENE_VERSION = 1
"""Added to the algorithm version of each box tracker. Raise it when the scene gives other results."""

DEFAULT_TRACKER = "eco-live"
TRACKERS = {
    "eco-live": RegistryEntry(
        "eco_live.EcoLive",
        "The most reliable: follows shape, admits a loss and finds the target again",
        algorithm_version=2,
    ),
    "eco-sam": RegistryEntry(
        "eco_sam.EcoSam",
        "The best masks and shapes: eco-live with SAM 2.1. Slow on a CPU",
        gives_masks=True,
    ),
    "eco-hc": RegistryEntry(
        "eco_hc.EcoHc",
        "ECO on fHOG and colour names: accurate and very fast, with no network",
        algorithm_version=2,
    ),
    "mosse": RegistryEntry("mosse.Mosse", "One filter on grey pixels: the simplest and the fastest"),
    "dcf": RegistryEntry("dcf.Dcf", "The standard multi-channel filter, exact or approximated"),
    "kcf": RegistryEntry("kcf.Kcf", "The kernelised filter"),
    "dsst": RegistryEntry("dsst.Dsst", "The standard filter with a second filter for scale"),
    "fdsst": RegistryEntry("fdsst.Fdsst", "DSST on compressed features, with a wider search"),
    "bacf": RegistryEntry("bacf.Bacf", "A filter constrained to the target, trained on real background"),
    "srdcf": RegistryEntry(
        "srdcf.Srdcf", "A filter with a spatial penalty, trained on a large region", algorithm_version=2
    ),
    "srdcf-decon": RegistryEntry(
        "srdcf_decon.SrdcfDecon", "SRDCF that learns to ignore corrupted samples", algorithm_version=2
    ),
    "cfnet": RegistryEntry(
        "cfnet.Cfnet", "The standard filter on a small built-in network, trained through it"
    ),
    "point": RegistryEntry(
        "point.Point", "One point, to a fraction of a pixel: click a corner or a marker", True
    ),
    "deep-srdcf": RegistryEntry(
        "deep_srdcf.DeepSrdcf", "SRDCF on a shallow layer of a network", algorithm_version=2
    ),
    "ccot": RegistryEntry(
        "ccot.Ccot", "Several network layers in one continuous filter", algorithm_version=2
    ),
    "eco": RegistryEntry(
        "eco.Eco", "Deep and hand-crafted features in one factorised filter", algorithm_version=2
    ),
    "updt": RegistryEntry(
        "updt.Updt", "A deep and a shallow filter, fused by the quality of the peak", algorithm_version=2
    ),
}


def names() -> tuple[str, ...]:
    return tuple(TRACKERS)


def summary(name: str) -> str:
    return _get_entry(name).summary


def is_point_tracker(name: str) -> bool:
    """Whether the tracker follows only the centre of its box, so that a click can start it."""
    return _get_entry(name).is_point_tracker


def gives_masks_by_default(name: str) -> bool:
    return name in TRACKERS and TRACKERS[name].gives_masks


def get_algorithm_version(name: str) -> int:
    entry = _get_entry(name)
    return entry.algorithm_version + (0 if entry.is_point_tracker else SCENE_VERSION)


def describe(name: str, thresholds: bool = False) -> tuple[Parameter, ...]:
    """Return a tracker's parameters. `thresholds` adds its internal ones, whose names are dotted."""
    return tuple(
        parameter
        for parameter in _list_parameters(_get_entry(name))
        if thresholds or "." not in parameter.name
    )


def create(name: str = DEFAULT_TRACKER, **parameters: Value) -> Tracker:
    """Return a new tracker. `describe(name)` lists its parameters."""
    specs = {parameter.name: parameter for parameter in describe(name, thresholds=True)}
    for key in parameters:
        if key not in specs:
            choices = [choice for choice in specs if ("." in choice) == ("." in key)]
            raise ValueError(f"{name} has no parameter {key!r}. {_format_choices(key, choices)}")
    values = {key: specs[key].validate_value(value) for key, value in parameters.items()}
    return apply_parameters(_import_config(_get_entry(name))(), values).create_tracker()


def warm_up(
    name: str = DEFAULT_TRACKER, on_progress: Callable[[str, float | None], None] | None = None
) -> None:
    """Compile, or load, what the tracker needs, so that its first frames are as fast as later ones."""
    parameter_names = {parameter.name for parameter in describe(name)}
    # A small memory fills at once, which reaches the code that only a full memory uses.
    tracker = create(name, **({"samples": 2} if "samples" in parameter_names else {}))
    tracker.on_progress = on_progress
    colour_image = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    for image, update_count in ((colour_image[..., 0], 1), (colour_image, 3)):
        tracker.init(image, (32, 32, 32, 32))
        for _ in range(update_count):
            tracker.update(image)
    # A blank image loses the target, which reaches the search.
    tracker.update(np.zeros_like(colour_image))
    tracker.inspect()


def _get_entry(name: str) -> RegistryEntry:
    if not isinstance(name, str) or name not in TRACKERS:
        raise ValueError(f"there is no tracker {name!r}. {_format_choices(str(name), list(TRACKERS))}")
    return TRACKERS[name]


def _import_config(entry: RegistryEntry) -> type[TrackerConfig]:
    module, _, class_name = entry.config_path.rpartition(".")
    return getattr(import_module(f".configs.{module}", __package__), class_name)


@cache
def _list_parameters(entry: RegistryEntry) -> tuple[Parameter, ...]:
    return tuple(list_parameters(_import_config(entry)))


def _format_choices(name: str, choices: list[str]) -> str:
    matches = get_close_matches(name, choices, n=1)
    return (f"Did you mean {matches[0]!r}? " if matches else "") + f"The choices are {', '.join(choices)}"
