"""What the components of a tracker are initialised from."""

from dataclasses import dataclass

from .features.patch_sampler import PatchSampler
from .geometry import Box, RelativeSize, get_search_region
from .progress import ProgressCallback, ignore_progress


@dataclass(frozen=True)
class InitContext:
    """The first frame and the target in it. Components must not keep it."""

    frame: PatchSampler
    box: Box
    relative_target_size: RelativeSize
    progress: ProgressCallback = ignore_progress

    @property
    def search_region(self) -> Box:
        return get_search_region(self.box, self.relative_target_size)
