"""Panels of images: the response, the learned filters, the deep features and the mask."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from ....trackers import DEFAULT_TRACKER, Detail, Inspection, State
from ...figures.content import Content, FigureData, MapGroup
from ...figures.internals import Internals
from ...session.events import TrackerSnapshot
from ...session.session import Session
from .gallery import Gallery
from .panel import SnapshotPanel


class MapPanel(SnapshotPanel):
    def create_body(self) -> QWidget:
        self.gallery = Gallery()
        return self.gallery

    def show_snapshot(self, snapshot: TrackerSnapshot, internals: Internals, session: Session) -> Content:
        groups = self.create_maps(internals)
        self.arrays = self.get_arrays(snapshot.inspection)
        self.gallery.show_groups(groups)
        return groups

    def get_saved_figure(self) -> FigureData | None:
        return self.figure and replace(self.figure, content=self.gallery.groups)

    def create_maps(self, internals: Internals) -> Sequence[MapGroup]:
        raise NotImplementedError

    def get_arrays(self, inspection: Inspection) -> dict[str, np.ndarray]:
        raise NotImplementedError


class ResponsePanel(MapPanel):
    title = "Response"
    explanation = "How well each position matches."
    missing_part_text = "has no response map"
    details = Detail.RESPONSE
    refreshes_every_frame = True
    shows_input = True

    def has_part(self, inspection: Inspection) -> bool:
        return inspection.response is not None

    def create_maps(self, internals: Internals) -> Sequence[MapGroup]:
        if internals.inspection.searching:
            self.note.set_text("searching")
        return internals.create_response_maps()

    def get_arrays(self, inspection: Inspection) -> dict[str, np.ndarray]:
        assert inspection.response is not None
        arrays = {"response": inspection.response, "search_area": np.array(inspection.search_area)}
        for name, response in inspection.branch_responses.items():
            weight = inspection.fusion_weights.get(name, 0.0)
            arrays |= {f"{name} response": response, f"{name} weight": np.array(weight)}
        return arrays


class FiltersPanel(MapPanel):
    title = "Filters"
    explanation = "What was learned. Click a channel."
    missing_part_text = "has no filter that can be drawn"
    details = Detail.FILTERS

    def has_part(self, inspection: Inspection) -> bool:
        return bool(inspection.filters)

    def create_maps(self, internals: Internals) -> Sequence[MapGroup]:
        return internals.create_filter_maps()

    def get_arrays(self, inspection: Inspection) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for view in inspection.filters:
            arrays |= {f"{view.name} channels": view.channels, f"{view.name} energy": view.energy}
            if view.regulariser is not None:
                arrays[f"{view.name} regulariser"] = view.regulariser
        return arrays


class FeaturesPanel(MapPanel):
    title = "Deep features"
    explanation = "Three principal components, as colours."
    missing_part_text = "uses no deep features"
    details = Detail.FEATURES
    shows_input = True

    def has_part(self, inspection: Inspection) -> bool:
        return inspection.feature_image is not None

    def create_maps(self, internals: Internals) -> Sequence[MapGroup]:
        return internals.create_feature_maps()

    def get_arrays(self, inspection: Inspection) -> dict[str, np.ndarray]:
        return {"feature_image": np.asarray(inspection.feature_image)}


class MaskPanel(MapPanel):
    title = "Mask"
    explanation = "How likely each pixel is the target's."
    details = Detail.MASK

    def has_part(self, inspection: Inspection) -> bool:
        return inspection.mask_probability is not None

    def describe_missing_part(self, snapshot: TrackerSnapshot) -> str:
        tracker = snapshot.run.tracker
        if tracker.has_masks:
            return "The target is lost" if snapshot.result.state is State.LOST else "No mask on this frame"
        if tracker.supports_masks:
            return "Tick Masks in the Tracker form, then track"
        return f"{tracker.name} gives no masks. Choose {DEFAULT_TRACKER}, and tick Masks"

    def create_maps(self, internals: Internals) -> Sequence[MapGroup]:
        return internals.create_mask_maps()

    def get_arrays(self, inspection: Inspection) -> dict[str, np.ndarray]:
        names = "mask_probability", "mask_patch", "mask_area"
        return {name: np.asarray(getattr(inspection, name)) for name in names}
