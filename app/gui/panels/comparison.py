"""The internals of the compared trackers, side by side."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from ....trackers import Detail
from ...figures.content import FigureData, MapGroup, format_subject
from ...figures.internals import Internals
from ...model.plan import find_run
from ...model.target import Target
from ...session.comparison import ComparisonInspector, find_compared_targets
from ...session.events import TrackerSnapshot
from ...session.session import Session
from ..state import AppState
from .computed import Computation, ComputedPanel, Job
from .gallery import Gallery
from .history import describe_targets
from .learning import get_sample_frames

PARTS = {
    "Response": Detail.RESPONSE,
    "Filters": Detail.FILTERS,
    "Samples": Detail.SAMPLES,
    "Deep features": Detail.FEATURES,
}


class ComparisonPanel(ComputedPanel):
    title = "Comparison"
    explanation = "The compared trackers on one frame."

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.part = self.add_combo_box("Part", PARTS)
        self._inspector: ComparisonInspector | None = None

    def reset(self) -> None:
        super().reset()
        if self._inspector:
            self._inspector.close()
        self._inspector = None

    def create_body(self) -> QWidget:
        self.gallery = Gallery()
        return self.gallery

    def get_empty_reason(self, session: Session) -> str | None:
        if session.is_live:
            return "Trackers are compared on a video or a recording"
        if session.selected_target and len(self._get_targets(session)) < 2:
            return "Choose Measure > Compare Trackers"
        return super().get_empty_reason(session)

    def get_inputs(self, session: Session) -> tuple:
        return (
            *super().get_inputs(session),
            session.selected_target_id,
            session.frame_index,
            self.part.currentText(),
        )

    def create_job(self, session: Session) -> Job:
        assert self.state.clip_session and session.displayed_frame
        self._inspector = self._inspector or ComparisonInspector(self.state.clip_session)
        frame = session.displayed_frame
        targets = self._get_targets(session)
        runs = [find_run(session.document, target, frame.index) for target in targets]
        boxes = [tuple(target.track.boxes[frame.index]) for target in targets]
        details = PARTS[self.part.currentText()]
        inspect_runs = partial(self._inspector.inspect_runs, runs, frame.index, details)

        def compute() -> Computation:
            groups = []
            arrays: dict[str, np.ndarray] = {}
            for target, box, snapshot in zip(targets, boxes, inspect_runs(), strict=True):
                group = _create_group(target, snapshot, frame.image)
                if snapshot and snapshot.result.box != box:
                    group = replace(group, title=f"{group.title}, approx.")
                groups.append(group)
                arrays |= {f"{target.name} {each.name.rstrip(':')}": each.values for each in group.maps}
            subject = f"{describe_targets(targets)}, frame {frame.index}"
            return Computation(FigureData(groups, subject), arrays, f"frame {frame.index}")

        return compute

    def show_figure(self, figure: FigureData, session: Session) -> None:
        assert isinstance(figure.content, list)
        self.gallery.show_groups(figure.content)

    def get_saved_figure(self) -> FigureData | None:
        return self.figure and replace(self.figure, content=self.gallery.groups)

    def _get_targets(self, session: Session) -> list[Target]:
        target = session.selected_target
        return find_compared_targets(session.document, target) if target and session.displayed_frame else []


def _create_group(target: Target, snapshot: TrackerSnapshot | None, image: np.ndarray) -> MapGroup:
    """Return the main maps of whichever part `snapshot` has."""
    title = format_subject([target.name], [(snapshot.run if snapshot else target).tracker.name])
    if snapshot is None:
        return MapGroup([], f"{title}: did not run on this frame")
    inspection = snapshot.inspection
    internals = Internals(inspection, snapshot.result, target.colour, image)
    if inspection.response is not None:
        groups = internals.create_response_maps()
    elif inspection.filters:
        groups = internals.create_filter_maps()
    elif inspection.feature_image is not None:
        groups = internals.create_feature_maps()
    elif inspection.sample_thumbnails is not None:
        groups = internals.create_sample_maps(get_sample_frames(snapshot))
    else:
        return MapGroup([], f"{title}: has no such images")
    return replace(groups[0], title=title, weight=1)
