"""H.264 video: the overlay, and the demo's clip."""

from contextlib import closing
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
_CODEC = {"preset": "superfast", "crf": "20", "bf": "0"}
_LIVE_CODEC = {"preset": "ultrafast", "tune": "zerolatency", "g": "30"}
_FRAGMENTS = {"movflags": "empty_moov", "frag_duration": "500000", "flush_packets": "1"}


class Encoder:
    """Takes BGR pictures of one even size, at any rising times.

    A `live` file is written in fragments, so that it can be read even if it is never closed.
    """

    def __init__(self, file: BinaryIO, size: Size, live: bool = False) -> None:
        self.size, self._file = size, file
        self._container = av.open(file, "w", format="mp4", container_options=_FRAGMENTS if live else {})
        options = _CODEC | _LIVE_CODEC if live else _CODEC
        self._stream = self._container.add_stream("libx264", options=options)
        codec = self._stream.codec_context
        codec.width, codec.height = size
        codec.time_base = self._stream.time_base = _CLOCK
        codec.colorspace = Colorspace.ITU601
        codec.thread_type = "SLICE"  # Frame threads each hold pictures of their own.
        self._tick = -1

    def add(self, time: float, pixels: np.ndarray) -> None:
        image = av.VideoFrame.from_ndarray(
            cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420).view(np.uint8), format="yuv420p"
        )
        self._tick = max(round(time / _CLOCK), self._tick + 1)
        image.pts, image.time_base = self._tick, _CLOCK
        self._container.mux(self._stream.encode(image))
        self._file.flush()

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())


class OverlayWriter(Writer):
    """A picture is drawn once all its people have come. The video starts at the first pose."""

    needs_frames = True

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._encoder: Encoder | None = None
        self._start = 0.0
        self._waiting: list[tuple[TrackedPose, Frame]] = []

    def add(self, pose: TrackedPose, frame: Frame | None) -> None:
        assert frame is not None
        if self._encoder is None:
            width, height = shrunk(frame.size, _LONGEST_SIDE)
            self._encoder = Encoder(self._file, (width + width % 2, height + height % 2))
            self._start = pose.time
        elif pose.frame != self._waiting[0][0].frame:
            self._draw(self._encoder)
        self._waiting.append((pose, frame))

    def finish(self) -> None:
        encoder, self._encoder = self._encoder, None
        if encoder:
            with closing(encoder):
                self._draw(encoder)

    def _draw(self, encoder: Encoder) -> None:
        ((pose, frame), *others), self._waiting = self._waiting, []
        image = draw_overlay(frame, pose, encoder.size, [other for other, _ in others])
        encoder.add(pose.time - self._start, image)
