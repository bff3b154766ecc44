"""Cameras and network streams, through OpenCV."""

import os
from collections.abc import Generator
from time import perf_counter
from urllib.parse import urlsplit

import cv2

from core.errors import InputError
from tracker_app.sources.frame import Frame
from tracker_app.sources.source import Source

_PATIENCE_MS = 8000
_LEAST_GAP = 1e-3  # Seconds.


class LiveSource(Source):
    """Opened at once, on the caller's thread: macOS asks for the camera only from the main one."""

    live = True

    def __init__(self, address: int | str) -> None:
        # OpenCV's own messages would bury ours, and would show any password in the address.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self._is_camera = isinstance(address, int)
        if isinstance(address, int):
            super().__init__(f"camera {address}")
            self._capture = cv2.VideoCapture(address)
            advice = (
                "Check that it is plugged in, that no other program has it, and that cameras are allowed."
            )
        else:
            parts = urlsplit(address)
            super().__init__(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
            limits = [
                cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
                _PATIENCE_MS,
                cv2.CAP_PROP_READ_TIMEOUT_MSEC,
                _PATIENCE_MS,
            ]
            self._capture = cv2.VideoCapture(address, cv2.CAP_FFMPEG, limits)
            advice = "Check the address, and that the stream is running."
        if not self._capture.isOpened():
            raise InputError(f"Cannot open {self.name}. {advice}")

    def frames(self) -> Generator[Frame, None, None]:
        last_clock, last_stamp, now = None, 0.0, 0.0
        try:
            while (pixels := self._capture.read()[1]) is not None:
                clock, stamp = perf_counter(), self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                if last_clock is not None:
                    # A stream arrives in bursts, so its own stamps are truer; a camera's are often made up.
                    stamped = not self._is_camera and stamp > last_stamp
                    now += max(stamp - last_stamp if stamped else clock - last_clock, _LEAST_GAP)
                last_clock, last_stamp = clock, stamp
                yield Frame.from_array(now, pixels)
        finally:
            self._capture.release()
        if last_clock is None:
            raise InputError(f"No picture came from {self.name}. Check that it is running.")
        self.notices.add(f"No more pictures came from {self.name} after {now:.1f} s.")
