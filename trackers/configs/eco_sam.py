"""The accurate tracker: eco-live, and SAM 2.1 with its memory on a crop around eco-live's box."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated

from ..base import Tracker
from ..parameters import ParameterSpec
from ..sam.fusion import MaskFusionConfig
from ..sam.networks import DEFAULT_CHECKPOINT, DEFAULT_CROP_SIZE
from ..sam.segmenter import SamNetworks, SegmenterConfig
from ..sam.tracker import SamSettings, SamStepConfig, SamTracker
from .eco_live import EcoLive, Masks

CROP_SIZE_STEP = 32

Checkpoint = Annotated[str, ParameterSpec("SAM 2.1's repository on the Hugging Face hub, or its directory.")]
CropSize = Annotated[int, ParameterSpec("The side of SAM's input, in pixels: a multiple of 32.", 128, 1024)]
SegmentInterval = Annotated[
    int, ParameterSpec("The number of frames between segmentations while the filters are confident.", 1, 100)
]


@dataclass(frozen=True, kw_only=True)
class EcoSam(EcoLive):
    masks: Masks = True
    checkpoint: Checkpoint = DEFAULT_CHECKPOINT
    crop_size: CropSize = DEFAULT_CROP_SIZE
    segment_interval: SegmentInterval = 1

    mask_fusion: MaskFusionConfig = field(default_factory=MaskFusionConfig)
    sam_step: SamStepConfig = field(default_factory=SamStepConfig)
    segmenter: SegmenterConfig = field(default_factory=SegmenterConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.crop_size % CROP_SIZE_STEP:
            raise ValueError(f"crop_size must be a multiple of {CROP_SIZE_STEP}, not {self.crop_size}")

    def create_tracker(self) -> Tracker:
        # `device` is SAM's. The filters' small network is faster on the CPU.
        filters = replace(self, masks=False, device="cpu")
        sam = SamSettings(
            load_networks=partial(SamNetworks.load, self.checkpoint, self.crop_size, self.device),
            interval=self.segment_interval,
            gives_masks=self.masks,
            can_resize=not self.lock_size,
            step=self.sam_step,
            segmenter=self.segmenter,
            fusion=self.mask_fusion,
            heading=self.heading,
        )
        return SamTracker(
            filters.create_long_term_model,
            self._get_step_settings(),
            self.phases,
            self._get_redetection(),
            sam,
        )
