"""Weights from the Hugging Face hub, through its cache where that can be used."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError
from safetensors import SafetensorError, safe_open
from tqdm import tqdm

from ..errors import WeightsUnavailable
from ..progress import ProgressCallback

WEIGHTS_FILE = "model.safetensors"
METADATA_TIMEOUT_S = 30


class Pin(NamedTuple):
    revision: str
    sha256: str


PINS = {
    "timm/mobilenetv3_small_100.lamb_in1k": Pin(
        "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
        "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
    ),
    "timm/mobilenetv3_large_100.ra_in1k": Pin(
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
    ),
}
"""The default networks. The box head was trained on these weights, and replays of stored runs need them."""


@contextmanager
def download_weights(repository: str, progress: ProgressCallback) -> Iterator[Path]:
    """The weights file of a repository such as timm/resnet18.tv_in1k, valid within the `with` block."""
    name = repository.rpartition("/")[2]

    class ProgressReporter(tqdm):
        def __init__(self, *args: Any, total: int | None = None, initial: int = 0, **options: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), disable=False)

        def display(self, *args: Any, **options: Any) -> None:
            progress(f"Downloading {name}", self.n / self.total if self.total else None)

    with ExitStack() as stack:
        try:
            file = _fetch_weights(repository, ProgressReporter, stack)
        except Exception as error:  # The hub's client does not wrap its transport's errors.
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise WeightsUnavailable(
                f"cannot download the network {name} ({cause}). Check the connection and the free space, or "
                f"fetch {WEIGHTS_FILE} from https://huggingface.co/{repository} and give it as `weights`"
            ) from error
        yield file


def _fetch_weights(repository: str, reporter: type[tqdm], stack: ExitStack) -> Path:
    revision, sha256 = PINS.get(repository, ("main", ""))

    def download_file(**options: Any) -> Path:
        file = huggingface_hub.hf_hub_download(
            repository, WEIGHTS_FILE, revision=revision, tqdm_class=reporter, **options
        )
        return _verify_file(Path(file), sha256)

    is_cached = False
    for cached_revision in dict.fromkeys((revision, "main")):
        with suppress(OSError, ValueError, SafetensorError):
            cached = huggingface_hub.try_to_load_from_cache(
                repository, WEIGHTS_FILE, revision=cached_revision
            )
            if isinstance(cached, str):
                is_cached = True
                return _verify_file(Path(cached), sha256)
    try:
        # Without a connection this fails at once, where a download would retry for half a minute.
        url = huggingface_hub.hf_hub_url(repository, WEIGHTS_FILE, revision=revision)
        huggingface_hub.get_hf_file_metadata(url, timeout=METADATA_TIMEOUT_S)
    except HfHubHTTPError as error:
        if error.response.status_code in (403, 404):
            revision = "main"  # A mirror may have only this branch. The checksum still pins the content.
    with suppress(Exception):
        return download_file(force_download=is_cached)
    # The cache may be read-only or on a full disk.
    directory = stack.enter_context(TemporaryDirectory(prefix="dcftrack-", ignore_cleanup_errors=True))
    return download_file(cache_dir=directory)


def _verify_file(file: Path, sha256: str) -> Path:
    # Where the cache can use links, a large file's link names its SHA-256.
    expected = sha256 or (file.readlink().name if file.is_symlink() else "")
    with safe_open(file, "numpy"), file.open("rb") as stored:
        if len(expected) == 64 and hashlib.file_digest(stored, "sha256").hexdigest() != expected:
            raise OSError(None, "the file is corrupt, or is another version")
    return file
