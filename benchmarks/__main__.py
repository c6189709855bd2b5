import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path

from dcftrack.trackers import names

from .measurements import print_largest_ratios
from .sections import SECTIONS, Options, run_in_subprocess

section_list = "".join(f"\n  {name:10}{section.summary}" for name, section in SECTIONS.items())
parser = ArgumentParser(
    "python -m benchmarks",
    description="Print each measurement with its baseline, and rank their ratios.",
    epilog=f"sections:{section_list}",
    formatter_class=RawDescriptionHelpFormatter,
)
parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all but gpu and soak")
parser.add_argument("--quick", action="store_true", help="a tenth of the frames, and no 4K")
parser.add_argument("--tracker", action="append", choices=names(), metavar="NAME", help="may be repeated")
parser.add_argument(
    "--device", default="cpu", help="for `trackers` and `gpu`; a GPU's boxes are compared with the CPU's"
)
parser.add_argument(
    "--pairs",
    type=lambda text: Path(text).absolute(),
    metavar="DIR",
    help="for `points`: frame pairs with ground-truth flow",
)
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"there is no section {unknown.pop()}: the choices are {', '.join(SECTIONS)}")
if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & set(os.environ):
    print('No display: windows are drawn off screen. xvfb-run -s "-screen 0 1920x1080x24" gives one.')
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

options = Options(tuple(arguments.tracker or ()), arguments.device, arguments.pairs, arguments.quick)
section_names = arguments.sections or [name for name, section in SECTIONS.items() if section.is_default]
print_largest_ratios({name: run_in_subprocess(name, options) for name in section_names})
