"""The header rows of tables that are typed by hand or saved from a spreadsheet."""

import re

SEPARATORS = ",;\t|"
MAX_HEADER_ROW = 20
"""The number of leading rows that are searched for a header."""

_BOX_COLUMN_ALIASES = {"left": "x", "top": "y", "width": "w", "height": "h"}


def normalize_heading(heading: str) -> str:
    """In lower case and without a unit: "Start frame" is start_frame, and "Width (px)" is w."""
    name = re.sub(r"\((px|pixels?|frames?|x.*h)\)", "", heading[:100].lower())
    name = re.sub(r"[\s_-]+", "_", name.strip())
    return _BOX_COLUMN_ALIASES.get(name, name)
