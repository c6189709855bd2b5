"""Reading a clip as planar images and audio, for re-encoding."""

from av.video.reformatter import VideoReformatter

from .audio import AudioSource
from .planar import PlanarImage
from .source import Clip
from .video import VideoFile


class PlanarReader:
    """It has its own decoder, and is closed separately from `clip`."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip.clone()
        self._reformatter = VideoReformatter()

    def read_image(self, index: int) -> PlanarImage:
        """Return the decoded samples if they can be kept, or else the displayed image as BT.709."""
        clip = self._clip
        image = clip.read_planar_image(index) if isinstance(clip, VideoFile) else None
        return image or PlanarImage.from_bgr(clip.read(index).image, reformatter=self._reformatter)

    def get_audio_source(self, frames: range) -> AudioSource | None:
        """Return the audio that accompanies `frames`. None if the clip is not a video file."""
        return self._clip.get_audio_source(frames) if isinstance(self._clip, VideoFile) else None

    def close(self) -> None:
        self._clip.close()
