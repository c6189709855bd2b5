"""Which processor runs a network."""

import shutil
from functools import cache

DEVICES = ("auto", "cpu", "cuda", "mps")


@cache
def select_device(requested: str, gains_from_gpu: bool) -> str:
    """Return "cpu", "cuda" or "mps". Raises ValueError if the requested device is absent.

    "auto" gives CUDA only to work that `gains_from_gpu`, and never MPS, which is untested.
    """
    # Importing torch takes seconds, so it is imported only if its answer can matter.
    if requested == "cpu" or (requested == "auto" and not (gains_from_gpu and shutil.which("nvidia-smi"))):
        return "cpu"
    import torch

    if requested == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if not (torch.cuda if requested == "cuda" else torch.backends.mps).is_available():
        advice = "choose the device auto or cpu"
        if requested == "cuda" and torch.version.cuda is None:
            advice = (
                "this build of torch has no CUDA, like PyPI's for Windows; "
                f"install one from https://pytorch.org/get-started/locally/, or {advice}"
            )
        raise ValueError(f"torch finds no {requested} device on this computer: {advice}")
    return requested
