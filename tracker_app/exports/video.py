"""H.264 video: the overlay, and the demo's clip."""

from fractions import Fraction
from typing import BinaryIO

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace

from tracker_app.exports.writer import Writer
from tracker_app.overlay import draw_overlay
from tracker_app.results import TrackedPose
from tracker_app.sources.frame import Frame, Size, shrunk

_CLOCK = Fraction(1, 90_000)
_LONGEST_SIDE = 1920


class Encoder:
    """Takes BGR pictures of one even size, at any rising times."""

    def __init__(self, file: BinaryIO, size: Size) -> None:
        self.size = size
        self._container = av.open(file, "w", format="mp4")
        self._stream = self._container.add_stream(
            "libx264", options={"preset": "superfast", "crf": "20", "bf": "0"}
        )
        self._stream.width, self._stream.height = size
        self._stream.codec_context.time_base = self._stream.time_base = _CLOCK
        self._stream.codec_context.colorspace = Colorspace.ITU601
        self._stream.thread_type = "SLICE"  # Frame threads each hold pictures of their own.
        self._tick = -1

    def add(self, time: float, pixels: np.ndarray) -> None:
        image = av.VideoFrame.from_ndarray(
            cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420).view(np.uint8), format="yuv420p"
        )
        self._tick = max(round(time / _CLOCK), self._tick + 1)
        image.pts, image.time_base = self._tick, _CLOCK
        self._container.mux(self._stream.encode(image))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())


class OverlayWriter(Writer):
    needs_frames = True
    _encoder: Encoder | None = None

    def add(self, pose: TrackedPose, frame: Frame | None) -> None:
        assert frame is not None
        if self._encoder is None:
            width, height = shrunk(frame.size, _LONGEST_SIDE)
            self._encoder = Encoder(self._file, (width + width % 2, height + height % 2))
        self._encoder.add(pose.time, draw_overlay(frame, pose, self._encoder.size))

    def finish(self) -> None:
        if self._encoder:
            self._encoder.close()
