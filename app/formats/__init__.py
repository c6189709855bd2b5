"""The files that dcftrack reads and writes."""

from .boxes import read_boxes
from .exports import FORMATS, Format, export
from .files import FormatError, check_writable, lock_exclusively, make_directory, write_atomically, write_file
from .measurement import Measurement, Trajectory
from .numbers import parse_number

__all__ = [
    "FORMATS",
    "Format",
    "FormatError",
    "Measurement",
    "Trajectory",
    "check_writable",
    "export",
    "lock_exclusively",
    "make_directory",
    "parse_number",
    "read_boxes",
    "write_atomically",
    "write_file",
]
