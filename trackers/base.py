"""The contract that every tracker implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from .geometry import Box, validate_box
from .guidance import NO_GUIDANCE, Guidance
from .mask import Mask
from .networks.batch import InferenceBatch
from .progress import ProgressCallback
from .results import Detail, Inspection, Result, State
from .runtime.blas import one_blas_thread
from .timing import StageTimer

if TYPE_CHECKING:
    from .features.patch_sampler import PatchSampler, PatchSamplerFactory

MAX_IMAGE_SIZE = 32_000


class Tracker(ABC):
    """Tracks one target. Use it from one thread at a time; separate trackers run in parallel."""

    device = "cpu"
    """Where the features are computed. It is known after `init`."""
    accepts_guidance = False
    """Whether guidance has any effect, so that a scene can track the target jointly with others."""
    on_progress: ProgressCallback | None = None
    """Receives the progress of a slow `init`, such as a download."""

    uses_references = False
    """Whether `add_reference` has any effect. It is known after `init`."""

    _sampler_factory: PatchSamplerFactory | None = None
    _guidance = NO_GUIDANCE

    def init(self, image: np.ndarray, box: Iterable[float], mask: Mask | None = None) -> Result:
        """Start, or start again, on the target in the box x, y, w, h. Only eco-sam learns from `mask`."""
        # Imported here, so that importing the package does not load Numba.
        from .features.patch_sampler import PatchSamplerFactory

        self._sampler_factory = None
        self._image_size = validate_image(image)
        first_box = validate_box(box, *self._image_size)
        if mask is not None and (not isinstance(mask, Mask) or mask.image_size != self._image_size):
            raise ValueError("mask must be a Mask of an image of this size, such as an ObjectSelector gives")
        self._frame_index = 0
        self._timer = StageTimer()
        with _run_kernels():
            factory = PatchSamplerFactory(image, first_box)
            frame = factory.create_sampler(image)
            self._start(frame, first_box)
            result = self._create_first_result(frame, first_box, mask)
        self._sampler_factory = factory
        return result

    def update(self, image: np.ndarray) -> Result:
        """Find the target in the next frame, and learn from it unless it is lost."""
        return self.begin_update(image, self._guidance)()

    def update_with_guidance(self, image: np.ndarray, guidance: Guidance) -> Result:
        """Like `update`, with what the scene knows of this frame."""
        self._guidance = guidance
        try:
            return self.update(image)
        finally:
            self._guidance = NO_GUIDANCE

    def begin_update(
        self, image: np.ndarray, guidance: Guidance, batch: InferenceBatch | None = None
    ) -> Callable[[], Result]:
        """Queue the frame's inference in `batch`, and return the function that finishes the update."""
        frame = self._require_init().create_sampler(self._check_image(image))
        frame.batch = batch or frame.batch
        self._timer = StageTimer()
        self._frame_index += 1
        with _run_kernels():
            return _run_kernels()(self._begin_step(frame, guidance))

    def add_reference(self, image: np.ndarray, box: Iterable[float], weight: float = 0.3) -> None:
        """Learn the target from a trusted box in another frame. The tracker's position does not change.

        Call it before the first `update`. `weight`, between 0 and 1, is the fraction of the model that the
        sample replaces.
        """
        factory = self._require_init()
        self._check_image(image)
        reference_box = validate_box(box, *self._image_size)
        if self._frame_index:
            raise ValueError("add_reference must be called before the first update")
        if not 0 < weight < 1:
            raise ValueError(f"weight must be between 0 and 1, not {weight}")
        with _run_kernels():
            self._learn_reference(factory.create_sampler(image), reference_box, weight)

    def inspect(self, details: Detail = Detail.ALL) -> Inspection:
        """Return a copy of the tracker's internals after the last frame. It never changes a result."""
        self._require_init()
        with _run_kernels():
            return self._inspect(details)

    def __getstate__(self) -> dict:
        """A copy or a pickle omits `on_progress`, which belongs to the caller."""
        return {name: value for name, value in vars(self).items() if name != "on_progress"}

    def _require_init(self) -> PatchSamplerFactory:
        if self._sampler_factory is None:
            raise ValueError("the tracker has no target yet: call init(image, box) first")
        return self._sampler_factory

    def _create_first_result(self, frame: PatchSampler, box: Box, mask: Mask | None) -> Result:
        return Result(box, 1.0, State.TRACKED)

    def _check_image(self, image: np.ndarray) -> np.ndarray:
        if (size := validate_image(image)) != self._image_size:
            sizes = "{}x{}, but init was given {}x{}".format(*size, *self._image_size)
            raise ValueError(f"the image is {sizes}: resize the image, or call init again")
        return image

    def _learn_reference(self, frame: PatchSampler, box: Box, weight: float) -> None:  # noqa: B027
        """A tracker that overrides it sets `uses_references`."""

    def _begin_step(self, frame: PatchSampler, guidance: Guidance) -> Callable[[], Result]:
        return partial(self._step, frame)

    @abstractmethod
    def _start(self, frame: PatchSampler, box: Box) -> None: ...

    @abstractmethod
    def _step(self, frame: PatchSampler) -> Result:
        """The caller may reuse the image's memory afterwards, so `frame` must not be kept."""

    @abstractmethod
    def _inspect(self, details: Detail) -> Inspection: ...


@contextmanager
def _run_kernels() -> Iterator[None]:
    try:
        with one_blas_thread:
            yield
    except SystemError as error:
        # Numba wraps what a signal handler raises, such as Ctrl-C, while a kernel returns an array.
        cause: BaseException = error
        while isinstance(cause, SystemError) and cause.__cause__:
            cause = cause.__cause__
        raise cause from None


def validate_image(image: np.ndarray) -> tuple[int, int]:
    """Return the image's width and height, or raise a ValueError that says why it is not an image."""
    if not isinstance(image, np.ndarray):
        raise ValueError(f"an image is a NumPy array, not {type(image).__name__}")
    if image.ndim != 2 and (image.ndim != 3 or image.shape[2] not in (1, 3, 4)):
        raise ValueError(f"an image is height x width with 1, 3 or 4 channels, not of shape {image.shape}")
    if image.dtype.kind not in "uif":
        raise ValueError(f"an image holds integers or floats, not {image.dtype}")
    height, width = image.shape[:2]
    if not (0 < width <= MAX_IMAGE_SIZE and 0 < height <= MAX_IMAGE_SIZE):
        raise ValueError(f"an image has 1 to {MAX_IMAGE_SIZE} pixels a side, not {width}x{height}")
    return width, height


def _call_in_turn(functions: list[Callable]) -> list:
    return [function() for function in functions]


def update_trackers[Key](
    trackers: Mapping[Key, Tracker],
    image: np.ndarray,
    guidance: Mapping[Key, Guidance],
    call_all: Callable[[list[Callable]], list] = _call_in_turn,
) -> dict[Key, Result]:
    """Update the trackers that have `guidance`. Those on a GPU share one upload and one batch.

    `call_all` returns the results of a list of functions, which it may call in parallel.
    """
    batch = InferenceBatch(image)
    batched_keys = [key for key in guidance if trackers[key].device != "cpu"]
    begun = call_all(
        [partial(trackers[key].begin_update, image, guidance[key], batch) for key in batched_keys]
    )
    functions: dict[Key, Callable] = {
        key: partial(trackers[key].update_with_guidance, image, guidance[key]) for key in guidance
    }
    functions.update(zip(batched_keys, begun, strict=True))
    return dict(zip(guidance, call_all(list(functions.values())), strict=True))
