"""Preserves the JSON keys that the schema does not have, such as those of a later release."""

from typing import Any

import msgspec
from msgspec import Struct

from ...model.target import Extensions


def find_extensions(json_object: dict[str, Any], struct: Struct) -> Extensions:
    """Return the keys of `json_object`, and of its nested objects, that its decoded `struct` lacks."""
    extensions = {}
    for key, value in json_object.items():
        if key not in struct.__struct_fields__:
            extensions[key] = value
        elif isinstance(field := getattr(struct, key), Struct) and (nested := find_extensions(value, field)):
            extensions[key] = nested
    return extensions


def merge_extensions(struct: Struct, extensions: Extensions) -> dict[str, Any]:
    """Return `struct` as a JSON object with the `extensions` that `find_extensions` gave."""
    json_object = msgspec.to_builtins(struct)
    for key, value in extensions.items():
        if key not in json_object:
            json_object[key] = value
        elif isinstance(field := getattr(struct, key), Struct):
            json_object[key] = merge_extensions(field, value)
    return json_object
