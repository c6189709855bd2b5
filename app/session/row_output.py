"""Sending a session's rows from its playback thread, before the window has polled them."""

from ...trackers import Result
from ..media import Frame
from ..streaming import create_rows
from .status import PlaybackControls


class RowOutput:
    def __init__(self, controls: PlaybackControls) -> None:
        self._controls = controls
        self.names_by_target_id: dict[int, str] = {}
        """The session replaces it after each edit, since workers never access the document."""

    def send_results(self, frame: Frame, results: dict[int, Result]) -> None:
        if sink := self._controls.row_sink:
            names = self.names_by_target_id
            named_results = (
                (name, results[target_id]) for target_id, name in names.items() if target_id in results
            )
            sink.send_rows(create_rows(frame, named_results))
