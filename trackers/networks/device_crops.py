"""Patches of an image, resampled on a torch device with the taps of `resample_regions`."""

from collections.abc import Sequence

import numpy as np
import torch

from .batch import ALIASING_STEP, Request


def crop_on_device(
    image: np.ndarray, requests: Sequence[Request], size: int, device: torch.device
) -> torch.Tensor:
    """Return (requests, size, size, 3) uint8 BGR patches, from one upload of the pixels that they span."""
    regions = np.array([request.region for request in requests])
    last = np.array(image.shape[1::-1]) - 1
    origin = (regions[:, :2].min(axis=0) - 1).clip(0, last).astype(int)
    end = ((regions[:, :2] + regions[:, 2:]).max(axis=0) + 1).clip(0, last).astype(int) + 1
    pixels = np.atleast_3d(image)[origin[1] : end[1], origin[0] : end[0], :3]
    source = torch.from_numpy(pixels.copy()).to(device).permute(2, 0, 1)[None].float().nan_to_num()

    steps = regions[:, 2:, None] / size
    offsets = np.where(steps > ALIASING_STEP, np.tile([0.25, 0.75], size), 0.5)
    positions = (regions[:, :2] - origin)[..., None] + (np.arange(size).repeat(2) + offsets) * steps
    x, y = torch.from_numpy(2 * positions / (end - origin)[:, None] - 1).to(device, torch.float32).unbind(1)
    grid = torch.stack(torch.broadcast_tensors(x[:, None], y[..., None]), -1).flatten(0, 1)[None]
    samples = torch.nn.functional.grid_sample(source, grid, padding_mode="border", align_corners=False)
    patches = torch.nn.functional.avg_pool2d(samples, 2)[0].permute(1, 2, 0).unflatten(0, (-1, size))

    ranges = torch.tensor([request.intensity_range for request in requests], device=device)
    black, white = ranges.T[..., None, None, None]
    levels = ((patches - black) * (255 / (white - black))).round().clamp(0, 255)
    return levels.to(torch.uint8).expand(-1, -1, -1, 3)
