"""Giving many targets a class at once."""

from .edits import replace_target
from .history import History
from .target import Target


def share_label(history: History, target: Target) -> None:
    """Give the label of `target` to each target that has none, as one undo step."""
    history.begin("Set Classes")
    for other in history.document.targets:
        if not other.label:
            replace_target(history, other, label=target.label)
