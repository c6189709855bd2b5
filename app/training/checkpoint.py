"""An unfinished training run on disk."""

import io
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from ..formats import FormatError, write_file
from .trainer import Trainer

VERSION = 1


class Checkpoint:
    """Stores the plan and the clips' names, and refuses to restore a run that differs in them."""

    def __init__(self, path: Path, trainer: Trainer, clip_names: Sequence[str]) -> None:
        self.path = path
        self._trainer = trainer
        self._settings = asdict(trainer.config) | {"clips": list(clip_names)}

    def save(self) -> None:
        trainer = self._trainer
        content = io.BytesIO()
        state = {
            "version": VERSION,
            "settings": self._settings,
            "model": trainer.model.state_dict(),
            "optimiser": trainer.optimiser.state_dict(),
            "losses": trainer.losses,
        }
        # Given a file, torch would turn a full disk into an error that does not name the cause.
        torch.save(state, content)
        write_file(self.path, content.getbuffer())

    def restore(self) -> None:
        advice = "delete it to start again, or choose another output"
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
            version = int(state["version"])
            settings = dict(state["settings"])
        except Exception:  # A corrupt file raises any of a dozen exception types.
            raise FormatError(f"cannot read the checkpoint {self.path}: {advice}") from None
        if version > VERSION:
            raise FormatError(f"{self.path} is from a newer dcftrack: update, {advice}")
        for key, value in self._settings.items():
            if settings.get(key) != value:
                difference = (
                    "other clips" if key == "clips" else f"{key.replace('_', ' ')} {settings.get(key)!r}"
                )
                raise FormatError(
                    f"{self.path} is from a run with {difference}: repeat its command, {advice}"
                )
        self._trainer.model.load_state_dict(state["model"])
        self._trainer.optimiser.load_state_dict(state["optimiser"])
        self._trainer.losses = state["losses"]
