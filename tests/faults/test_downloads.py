import hashlib
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from dcftrack.trackers import WeightsUnavailable
from dcftrack.trackers.networks.download import PINS, Pin, download_weights
from dcftrack.trackers.progress import ignore_progress
from support.disk import DISK_FULL_MESSAGE, limit_file_size
from support.loopback import LoopbackServer

WEIGHTS = save({"layer": np.arange(50_000, dtype="f")})


class MockHub(LoopbackServer):
    """Serves WEIGHTS for every repository, and truncates the next `truncation_count` downloads."""

    truncation_count = download_count = 0
    payload = WEIGHTS
    revisions = ("main", "1" * 40)

    def serve(self, request):
        self.last_revision = request.path.split("/")[-2]
        if self.last_revision not in self.revisions:
            request.send_error(404)
            return
        request.send_response(200)
        request.send_header("X-Repo-Commit", "1" * 40)
        request.send_header("ETag", hashlib.sha256(WEIGHTS).hexdigest())
        request.send_header("Content-Length", len(WEIGHTS))
        request.end_headers()
        if request.command == "GET":
            self.download_count = self.download_count + 1
            self.truncation_count = self.truncation_count - 1
            request.wfile.write(
                self.payload[: len(WEIGHTS) // 2] if self.truncation_count >= 0 else self.payload
            )


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with MockHub() as server:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        server.sleep_durations = []
        monkeypatch.setattr(time, "sleep", server.sleep_durations.append)
        yield server


def read_weights(progress=ignore_progress):
    with download_weights("timm/tiny", progress) as file:
        return file.read_bytes()


def test_download_reports_progress_and_is_cached(hub):
    reports = []
    assert read_weights(lambda *report: reports.append(report)) == read_weights() == WEIGHTS
    assert hub.download_count == 1 and reports[-1] == ("Downloading tiny", 1)


def test_truncated_download_is_retried(hub):
    hub.truncation_count = 1
    assert read_weights() == WEIGHTS


def test_repeatedly_truncated_download_raises_and_later_succeeds(hub):
    hub.truncation_count = 100
    with pytest.raises(WeightsUnavailable, match="cannot download the network tiny"):
        read_weights()
    hub.truncation_count = 0
    assert read_weights() == WEIGHTS


def test_corrupt_download_is_rejected(hub):
    hub.payload = WEIGHTS[:-100] + bytes(100)
    with pytest.raises(WeightsUnavailable, match="the file is corrupt"):
        read_weights()


def test_connection_error_is_raised_without_retries(hub):
    hub.__exit__()
    with pytest.raises(WeightsUnavailable, match="Check the connection"):
        read_weights()
    assert hub.sleep_durations == []


@pytest.mark.parametrize("corrupt_content", [b"", WEIGHTS[:1000], WEIGHTS[:-100] + bytes(100)], ids=len)
def test_corrupt_cached_file_is_replaced(hub, corrupt_content):
    with download_weights("timm/tiny", ignore_progress) as file:
        file.write_bytes(corrupt_content)
    assert read_weights() == read_weights() == WEIGHTS
    assert hub.download_count == 2


def test_unwritable_cache_falls_back_to_temporary_directory(hub, tmp_path):
    (tmp_path / "hub").write_text("not a directory")
    with download_weights("timm/tiny", ignore_progress) as file:
        assert file.read_bytes() == WEIGHTS
    assert not file.exists()


def test_full_disk_error_names_cause_and_later_download_succeeds(hub):
    with limit_file_size(100_000), pytest.raises(WeightsUnavailable, match=DISK_FULL_MESSAGE):
        read_weights()
    assert read_weights() == WEIGHTS


def test_concurrent_downloads_both_succeed(hub):
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(read_weights, [ignore_progress, ignore_progress])) == [WEIGHTS, WEIGHTS]


@pytest.mark.parametrize(("revision", "expected"), [("1" * 40, "1" * 40), ("2" * 40, "main")])
def test_pinned_weights_come_from_their_revision_or_from_a_mirror_without_it(
    hub, monkeypatch, revision, expected
):
    monkeypatch.setitem(PINS, "timm/tiny", Pin(revision, hashlib.sha256(WEIGHTS).hexdigest()))
    assert read_weights() == read_weights() == WEIGHTS
    assert (hub.last_revision, hub.download_count) == (expected, 1)


def test_weights_with_wrong_checksum_are_rejected(hub, monkeypatch):
    monkeypatch.setitem(PINS, "timm/tiny", Pin("2" * 40, "0" * 64))
    with pytest.raises(WeightsUnavailable, match="another version"):
        read_weights()
