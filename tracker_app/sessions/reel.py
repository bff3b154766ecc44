"""A working copy of a video, in which any frame can be reached exactly and at once.

Seeking in the original would miss frames where the rate varies, and would decode hundreds between key frames.
"""

from fractions import Fraction

import av
import cv2
import numpy as np

from tracker_app.sessions.spool import Spool
from tracker_app.sources.frame import Frame, Size, shrunk

_LONGEST_SIDE = 1280
_GROUP = 8  # Frames from one key frame to the next.


class Reel:
    """One thread adds frames while another reads them."""

    def __init__(self) -> None:
        self.size: Size | None = None
        self._packets = Spool()
        self._encoder = av.CodecContext.create("libx264", "w")
        self._decoder = av.CodecContext.create("h264", "r")
        self._decoder.thread_count = self._encoder.thread_count = 1
        self._decoded: tuple[int, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self._packets)

    def add(self, frame: Frame) -> None:
        encoder = self._encoder
        if not len(self):
            self.size = frame.size
            encoder.width, encoder.height = (side + side % 2 for side in shrunk(frame.size, _LONGEST_SIDE))
            encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 30)
            encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23", "g": str(_GROUP)}
        planes = cv2.cvtColor(frame.bgr((encoder.width, encoder.height)), cv2.COLOR_BGR2YUV_I420)
        image = av.VideoFrame.from_numpy_buffer(planes.view(np.uint8), format="yuv420p")
        image.pts = len(self)
        (packet,) = encoder.encode(image)
        self._packets.add(bytes(packet))

    def __getitem__(self, index: int) -> np.ndarray:
        """BGR pixels."""
        first = index - index % _GROUP
        if self._decoded and self._decoded[0] == index:
            return self._decoded[1]
        if self._decoded and first <= self._decoded[0] < index:
            first = self._decoded[0] + 1
        for number in range(first, index + 1):
            (image,) = self._decoder.decode(av.Packet(self._packets[number]))
        self._decoded = index, cv2.cvtColor(image.to_ndarray(), cv2.COLOR_YUV2BGR_I420)
        return self._decoded[1]

    def close(self) -> None:
        self._packets.close()
