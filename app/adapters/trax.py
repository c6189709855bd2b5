"""A tracker as a TraX server, which is how the VOT toolkit runs trackers."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import trax

from ...trackers import Result
from ..jobs.errors import format_error
from ..media import Frame
from ..media.image_sequence import read_image
from ..model.target import TrackerChoice
from ..tracking.loop import NewTarget, track_frames
from ..tracking.pool import TrackerPool


def serve(choice: TrackerChoice) -> None:
    """Answer a client on the standard streams until it quits."""
    server = trax.Server(
        [trax.Region.RECTANGLE],
        [trax.Image.PATH],
        tracker_name=choice.name,
        tracker_family="dcftrack",
        multiobject=True,
    )
    try:
        with redirect_stdout(sys.stderr), TrackerPool() as pool:
            _answer_requests(server, pool, choice)
    except trax.TraxException as error:
        raise ValueError(f"the TraX connection failed: {error}") from None
    except Exception as error:
        server.quit(format_error(error))
        raise
    server.quit()


def _answer_requests(server: trax.Server, pool: TrackerPool, choice: TrackerChoice) -> None:
    """Reply to each request with a result for every object so far. Any request may add objects."""
    new_targets: list[NewTarget] = []

    def receive_frames() -> Iterator[Frame]:
        while (request := server.wait()).type != trax.TraxStatus.QUIT:
            if request.type == trax.TraxStatus.INITIALIZE:
                pool.remove_all_targets()
            new_targets[:] = [
                NewTarget(target_id, choice, region.bounds())
                for target_id, (region, _) in enumerate(request.objects or (), start=len(pool))
            ]
            # TraX gives no frame index or time.
            yield Frame(0, 0.0, read_image(Path(request.image["color"].path())))

    for tracked in track_frames(pool, receive_frames(), lambda _: new_targets, uses_scene=False):
        server.status([_format_result(result) for result in tracked.results.values()])


def _format_result(result: Result) -> tuple[trax.Region, dict[str, float]]:
    return trax.Rectangle.create(*result.box), {"confidence": result.confidence}
