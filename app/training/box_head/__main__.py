"""python -m dcftrack.app.training.box_head CROPS PHOTOS CUTOUTS OUTPUT"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch

from ....trackers.box_estimation.box_head import BoxHead
from .sources import load_sources
from .trainer import train_head


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train eco-live's box head.")
    parser.add_argument("crops", type=Path, help="the output directory of the label command")
    parser.add_argument("photos", type=Path, help="a directory of photographs, for backgrounds and textures")
    parser.add_argument("cutouts", type=Path, help="a directory of PNG images with transparent backgrounds")
    parser.add_argument("output", type=Path, help="written after each round")
    parser.add_argument("--initial-weights", type=Path)
    parser.add_argument("--rounds", type=int, default=80)
    parser.add_argument("--clips", type=int, default=170, help="simulated clips per round")
    parser.add_argument("--steps", type=int, default=400, help="training steps per round")
    parser.add_argument("--rate-factor", type=float, default=1.0, help="of the learning rate")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    torch.manual_seed(options.seed)
    head = BoxHead()
    try:
        sources = load_sources(options.crops, options.photos, options.cutouts)
    except ValueError as error:
        parser.error(str(error))
    if options.initial_weights:
        head.load_weights(options.initial_weights)
    rounds = train_head(
        head,
        sources,
        options.output,
        options.rounds,
        options.clips,
        options.steps,
        options.seed,
        options.rate_factor,
    )
    for number, losses in enumerate(rounds, 1):
        print("round {}: edge loss {:.3f}, mask {:.3f}, scores {:.3f}".format(number, *losses), flush=True)


if __name__ == "__main__":
    main()
