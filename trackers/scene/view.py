"""The camera and, while it stands still, the background."""

import numpy as np

from .background import Background, BackgroundConfig
from .camera import CameraConfig, CameraEstimator
from .pixels import PixelReader
from .target import SceneTarget


class View:
    def __init__(
        self, camera: CameraConfig, config: BackgroundConfig, reader: PixelReader, image: np.ndarray
    ) -> None:
        self._config = config
        self._reader = reader
        self._camera = CameraEstimator(camera, reader, image)
        self.background: Background | None = Background(config, reader, image)
        self._erased_targets: set[SceneTarget] = set()
        """Those that the background is known not to contain."""
        self._still_frame_count = 0

    def estimate_shift(self, image: np.ndarray) -> complex:
        """Take in the next frame, and return the shift of the background since the last, in pixels."""
        motion = self._camera.estimate_motion(image)
        self._still_frame_count = self._still_frame_count + 1 if motion.is_still else 0
        return motion.shift

    def validate_background(self, image: np.ndarray, targets: list[SceneTarget]) -> None:
        """Discard the background if the camera has moved, and make another once it rests."""
        if self.background:
            if (gain := self._camera.compare_background(self.background.pixels)) is None:
                self.background = None
                self._still_frame_count = 0
            else:
                self.background.gain = gain
        elif self._still_frame_count >= self._config.min_still_frames:
            self.background = Background(self._config, self._reader, image)
            self._erased_targets.clear()
        for target in targets:
            self.erase_target(image, target)

    def erase_target(self, image: np.ndarray, target: SceneTarget) -> None:
        if self.background and target not in self._erased_targets:
            self.background.erase_target(image, target.predicted_box)
            self._erased_targets.add(target)

    def forget_target(self, target: SceneTarget) -> None:
        self._erased_targets.discard(target)
