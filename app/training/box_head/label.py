"""python -m dcftrack.app.training.box_head.label CLIPS... OUTPUT_DIRECTORY"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import msgspec
from tqdm import tqdm

from ...evaluation.clips import find_clips
from ...formats import write_file
from .crops import extract_crops, load_sam


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Crop annotated clips, and label some frames with SAM 2.1.")
    parser.add_argument("clips", type=Path, nargs="+", help="as for dcftrack eval")
    parser.add_argument("output_directory", type=Path)
    options = parser.parse_args(arguments)
    clips = find_clips(*options.clips)
    segment = load_sam()
    options.output_directory.mkdir(parents=True, exist_ok=True)
    for clip in tqdm(clips, desc="Labelling", unit="clip", disable=None):
        crops = extract_crops(clip, segment)
        write_file(options.output_directory / f"{clip.name}.crops", msgspec.msgpack.encode(crops))


if __name__ == "__main__":
    main()
