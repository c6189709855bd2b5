"""Camera enumeration and authorisation on macOS. Nothing here starts a camera."""

from threading import Event
from time import monotonic

POLL_INTERVAL_S = 0.1


def list_devices() -> list[tuple[str, str]]:
    """Each camera's unique ID and name, at the index that OpenCV opens it by.

    OpenCV sorts all video and muxed devices by unique ID. cv2_enumerate_cameras lists only certain
    device types, so its indices differ when there is a device of another type, such as Desk View.
    """
    import AVFoundation

    # Pending notifications of connected and disconnected devices update the list.
    AVFoundation.NSRunLoop.currentRunLoop().runUntilDate_(AVFoundation.NSDate.date())
    return sorted(
        (str(device.uniqueID()), str(device.localizedName()))
        for media_type in (AVFoundation.AVMediaTypeVideo, AVFoundation.AVMediaTypeMuxed)
        for device in AVFoundation.AVCaptureDevice.devicesWithMediaType_(media_type)
    )


def request_authorization() -> None:
    """Show the system's prompt, unless the user has answered it before. Does not wait for the answer."""
    import AVFoundation

    if _get_status() == AVFoundation.AVAuthorizationStatusNotDetermined:
        AVFoundation.AVCaptureDevice.requestAccessForMediaType_completionHandler_(
            AVFoundation.AVMediaTypeVideo, lambda _: None
        )


def wait_for_authorization(timeout_s: float, cancel: Event) -> bool:
    """Whether access is authorised, after waiting for the answer until `timeout_s` or `cancel`."""
    import AVFoundation

    deadline = monotonic() + timeout_s
    while _get_status() == AVFoundation.AVAuthorizationStatusNotDetermined:
        if cancel.wait(POLL_INTERVAL_S) or monotonic() > deadline:
            break
    return _get_status() == AVFoundation.AVAuthorizationStatusAuthorized


def _get_status() -> int:
    import AVFoundation

    return AVFoundation.AVCaptureDevice.authorizationStatusForMediaType_(AVFoundation.AVMediaTypeVideo)
