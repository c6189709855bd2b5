"""Commands for playback, stepping and marking a range of frames."""

from functools import partial

from .actions import Actions, Section
from .base import Commands


class PlaybackCommands(Commands):
    def _add_actions(self, actions: Actions) -> None:
        state = self._state
        add_action = partial(actions.add_action, Section.TRACK_PLAYBACK, is_enabled=state.has_clip)
        actions.play = add_action(
            "Play and Track",
            partial(self.toggle, 1),
            "Space",
            is_enabled=lambda: (
                state.clip_session or (state.live_session and not state.live_session.has_ended)
            ),
            get_text=lambda: "Pause" if self._is_playing() else "Play and Track",
            get_icon=lambda: "pause" if self._is_playing() else "play",
        )
        actions.play_backward = add_action(
            "Play and Track Backward", partial(self.toggle, -1), "Shift+Space", icon="play-back"
        )
        actions.add_toggle(
            Section.TRACK_PLAYBACK, "Stop on Low Confidence", state.controls, "stop_on_low_confidence"
        )

        add_action = partial(actions.add_action, Section.TRACK_STEPS, is_enabled=state.has_clip)
        actions.forward = add_action("Next Frame", partial(self.step, 1), "Right", ".", icon="next")
        actions.back = add_action("Previous Frame", partial(self.step, -1), "Left", ",", icon="previous")
        actions.forward_ten = add_action("Ten Frames Forward", partial(self.step, 10), "Shift+Right")
        add_action("Ten Frames Back", partial(self.step, -10), "Shift+Left")
        actions.first = add_action("First Frame", partial(self.go_to_end, -1), "Home", icon="first")
        actions.last = add_action("Last Frame", partial(self.go_to_end, 1), "End", icon="last")

        add_action = partial(actions.add_action, Section.EDIT_MARKS, is_enabled=state.has_clip)
        add_action("Mark From Here", self.mark_start, "I")
        add_action("Mark To Here", self.mark_end, "O")

    def toggle(self, direction: int) -> None:
        if session := self._state.session:
            if session.direction:
                session.pause()
            else:
                session.play(direction)

    def step(self, count: int) -> None:
        if session := self._state.clip_session:
            session.step(count)

    def go_to_end(self, direction: int) -> None:
        if session := self._state.clip_session:
            session.step(direction * session.document.frame_count)

    def mark_start(self) -> None:
        if session := self._state.clip_session:
            stop = session.marked_range.stop if session.marked_range else 0
            session.marked_range = range(session.position, max(stop, session.position + 1))

    def mark_end(self) -> None:
        if session := self._state.clip_session:
            start = session.marked_range.start if session.marked_range else session.position
            session.marked_range = range(min(start, session.position), session.position + 1)

    def _is_playing(self) -> bool:
        return bool(self._state.session and self._state.session.direction)
