"""Inputs for the direct tests of the trackers' components."""

from dcftrack.trackers import Box
from dcftrack.trackers.context import InitContext
from dcftrack.trackers.features.patch_sampler import PatchSampler
from dcftrack.trackers.geometry import get_search_region
from dcftrack.trackers.localization.localizer import Localization
from dcftrack.trackers.long_term.candidates import Candidate
from support.scenes import draw_target, generate_texture

FIRST_BOX = Box(130, 100, 40, 40)
RELATIVE_SIZE = (0.25, 0.25)
FIRST_REGION = get_search_region(FIRST_BOX, RELATIVE_SIZE)
WIDE_BACKGROUND = generate_texture(3, (640, 360), contrast=25)


def create_sampler(image):
    return PatchSampler(image, (0.0, 255.0), False)


def draw_frame(*boxes):
    """A sampler of WIDE_BACKGROUND with a copy of the target in each box."""
    image = WIDE_BACKGROUND
    for box in boxes:
        image = draw_target(box, image)
    return create_sampler(image)


def create_context(frame=None):
    return InitContext(frame or draw_frame(FIRST_BOX), FIRST_BOX, RELATIVE_SIZE)


def create_candidate(box, score, similarity):
    return Candidate(Localization(box, box, (), (), None, score), score, similarity)
