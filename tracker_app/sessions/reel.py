"""A working copy of a video, in which any frame can be reached exactly and at once.

Seeking in the original would miss frames where the rate varies, and would decode hundreds between key frames.
"""

import tempfile
import threading
from fractions import Fraction

import av
import cv2
import numpy as np
import platformdirs

from core.files import writing
from tracker_app.sources.frame import Frame, Size, shrunk

_LONGEST_SIDE = 1280
_GROUP = 8  # Frames from one key frame to the next.


class Reel:
    """One thread adds frames while another reads them. They are kept on disk, and vanish with the process."""

    def __init__(self) -> None:
        self.size: Size | None = None
        # The temporary folder may be in memory.
        self._folder = platformdirs.user_cache_path("shadowpose", appauthor=False)
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._lock = threading.Lock()
        self._ends = [0]
        self._encoder = av.CodecContext.create("libx264", "w")
        self._decoder = av.CodecContext.create("h264", "r")
        self._decoder.thread_count = self._encoder.thread_count = 1
        self._decoded: tuple[int, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self._ends) - 1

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
        with self._lock, writing(self._folder):
            if not self._file.closed:
                self._file.seek(self._ends[-1])
                self._ends.append(self._ends[-1] + self._file.write(bytes(packet)))

    def __getitem__(self, index: int) -> np.ndarray:
        """BGR pixels."""
        first = index - index % _GROUP
        if self._decoded and self._decoded[0] == index:
            return self._decoded[1]
        if self._decoded and first <= self._decoded[0] < index:
            first = self._decoded[0] + 1
        for number in range(first, index + 1):
            with self._lock:
                self._file.seek(self._ends[number])
                data = self._file.read(self._ends[number + 1] - self._ends[number])
            (image,) = self._decoder.decode(av.Packet(data))
        self._decoded = index, cv2.cvtColor(image.to_ndarray(), cv2.COLOR_YUV2BGR_I420)
        return self._decoded[1]

    def close(self) -> None:
        with self._lock:
            self._file.close()
