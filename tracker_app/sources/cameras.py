"""What cameras and streams are called, and how OpenCV opens them."""

import os
import re
import sys
from typing import NamedTuple

import cv2

_OPEN_MS, _READ_MS = 8000, 4000
_UNNAMED = 3  # Cameras that are offered where none can be listed.
# OpenCV's own default, and a short look at the stream in place of FFmpeg's five seconds.
_FFMPEG_OPTIONS = "rtsp_flags;prefer_tcp|analyzeduration;500000"


class Camera(NamedTuple):
    number: int
    name: str = ""


Address = Camera | str


def cameras() -> list[Camera]:
    """The cameras that are plugged in. None is switched on by asking."""
    try:
        from cv2_enumerate_cameras import enumerate_cameras, supported_backends
    except ImportError:  # On Windows its DLL needs Microsoft's C++ runtime. Numbers work without it.
        return [Camera(number) for number in range(_UNNAMED)]
    backend = supported_backends[-1]  # V4L2, DirectShow or AVFoundation.
    return sorted(Camera(backend + found.index, found.name) for found in enumerate_cameras(backend))


def public_name(address: Address) -> str:
    """A name that is fit to show and to store: a URL loses every part in which cameras take a password."""
    if isinstance(address, Camera):
        return address.name or f"camera {address.number}"
    scheme, _, rest = address.partition("://")
    login, _, place = rest.rpartition("@")
    if re.search(r"[/?#]", login):  # There is no telling where such a password ends.
        return f"the {scheme} stream"
    return f"{scheme}://" + re.split(r"[?#;&]|/[^/?]*=", place)[0]


def connect(address: Address) -> cv2.VideoCapture:
    # OpenCV's own messages would bury ours, and would show any password in the address.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", _FFMPEG_OPTIONS)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if isinstance(address, str):
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _OPEN_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, _READ_MS]
        # Each further decoding thread would hold a frame back.
        return cv2.VideoCapture(address, cv2.CAP_FFMPEG, [*limits, cv2.CAP_PROP_N_THREADS, 1])
    if not address.name:
        # On Windows, OpenCV would choose Media Foundation, which takes many seconds to open some cameras.
        backend = cv2.CAP_DSHOW if sys.platform == "win32" and address.number < 100 else cv2.CAP_ANY
        return cv2.VideoCapture(backend + address.number)
    # A camera that is plugged in again may have another number, and its old one may be another camera's.
    namesakes = [camera for camera in cameras() if camera.name == address.name]
    if not namesakes:
        return cv2.VideoCapture()
    return cv2.VideoCapture((address if address in namesakes else namesakes[0]).number)
