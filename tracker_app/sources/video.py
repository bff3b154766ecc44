"""Video files, through PyAV: OpenCV's reader loses timestamps, and crashes on some uncompressed AVIs."""

import math
import os
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from core.errors import InputError
from tracker_app.sources.frame import Frame, check_size
from tracker_app.sources.source import USUAL_RATE, Source

_SAMPLE_GAP = 0.5  # Seconds at most between samples that follow one key frame.
_SHORTFALL = 0.3  # Seconds.
_BLIND_FRAMES = 630  # Where a file does not say how long it is, the samples come from this many.
# Before version 19, which has no such argument, PyAV refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


class VideoFile(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.paths = [path]
        if path.stat().st_size == 0:
            raise InputError(f"{path} is empty. Copy or export the video again.")
        with self._open() as container:
            stream = container.streams.best("video")
            # FFmpeg is happy to play a text file as a film of a terminal.
            if (
                not isinstance(stream, av.VideoStream)
                or not stream.codec_context
                or container.format.name == "tty"
            ):
                raise InputError(f"{path} holds no video. Give a video file, or a folder of numbered images.")
            codec = stream.codec_context
            if codec.width:
                check_size(path, codec.width, codec.height)
            self._index, self._aspect = stream.index, float(stream.sample_aspect_ratio or 1)
            # On two cores, frame threads cost more than they gain until decoding is most of the work.
            busy = codec.width * codec.height > 1280 * 720 or (os.cpu_count() or 1) > 2
            self._threading = "AUTO" if busy else "SLICE"
            self._gap = 1 / float(stream.average_rate or stream.guessed_rate or USUAL_RATE)
            self._start = (container.start_time or 0) / av.time_base
            self._seconds = (container.duration or 0) / av.time_base
            # FFmpeg scales an AVI's duration down to the bytes that are left, but not its count of frames.
            self._promised = stream.frames * self._gap if container.format.name == "avi" else self._seconds
            self._dithered = codec.name == "gif"
            self.length = round(self._seconds / self._gap) or None

    def frames(self) -> Generator[Frame, None, None]:
        origin, time = None, -self._gap
        with self._open() as container:
            for image in self._decode(container, self._stream(container, self._threading)):
                stamp = image.time
                if stamp is not None and (origin is None or stamp - origin <= time):
                    origin = stamp - time - self._gap  # The first frame, or a clock that has stepped back.
                time = time + self._gap if stamp is None or origin is None else stamp - origin
                yield self._frame(max(time, 0.0), image)
        if time == -self._gap:
            raise InputError(f"No frame of {self.name} can be decoded. Convert it to an H.264 MP4.")

    def samples(self, count: int) -> Iterator[Frame]:
        """Seek to key frames, and decode onward only from those that must give several samples."""
        targets = [self._start + self._seconds * (i + 0.5) / count for i in range(count)]
        with self._open() as container:
            keys = [self._key_before(container, target) for target in targets]
            stamps = [None if key is None else key.pts for key in keys]
            if self.length is None or None in stamps:
                length = self.length or _BLIND_FRAMES
                yield from islice(self.frames(), 0, length, max(length // count, 1))
                return
            gap, wishes = min(self._seconds / count, _SAMPLE_GAP) - self._gap / 2, Counter(stamps)
            # Where most samples are key frames, frame threads would decode ahead for nothing.
            stream = self._stream(
                container, "SLICE" if len(wishes) > count / 2 else "AUTO", skip_frame="noref"
            )
            for stamp, wanted in wishes.items():
                self._seek(container, targets[index := stamps.index(stamp)])
                alone = _decoded_alone(stream, keys[index]) if wanted == 1 else []
                images = alone or _spaced(self._decode(container, stream), gap)
                yield from (self._frame(0.0, image) for image in islice(images, wanted))

    def _open(self) -> InputContainer:
        try:
            return av.open(str(self.paths[0].absolute()), **_ANY_TAGS)
        except PermissionError as cause:
            raise InputError(f"Cannot read {self.name}: permission denied. Make it readable.") from cause
        except av.FFmpegError as cause:
            raise InputError(
                f"{self.name} is not a video, or is damaged ({cause.strerror}). Copy or export it again."
            ) from cause

    def _seek(self, container: InputContainer, seconds: float) -> None:
        stream = container.streams[self._index]
        container.seek(int(seconds / (stream.time_base or 1)), stream=stream)

    def _key_before(self, container: InputContainer, seconds: float) -> av.Packet | None:
        try:
            self._seek(container, seconds)
            return next(container.demux(container.streams[self._index]))
        except (av.FFmpegError, StopIteration):
            return None

    def _stream(self, container: InputContainer, threading: str, **options: str) -> av.VideoStream:
        stream = container.streams[self._index]
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.thread_type = threading
        # A tenth faster, and off by a level or two in frames that no others are built on.
        stream.codec_context.options = {"skip_loop_filter": "noref", **options}
        return stream

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        damaged, last = False, dict[int, int]()
        try:
            for packet in container.demux():  # The file's length may be the sound's.
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    index = packet.stream_index
                    last[index] = max(stamp + (packet.duration or 0), last.get(index, stamp))
                if packet.stream is stream:
                    damaged |= packet.is_corrupt
                    try:
                        yield from stream.decode(packet)
                    except av.FFmpegError:
                        damaged = True
        except av.FFmpegError:
            damaged = True
        ends = (float(end * (container.streams[index].time_base or 0)) for index, end in last.items())
        reached = max([self._start, *ends])
        # Some containers count their length from zero rather than from their first frame.
        if damaged or max(reached, reached - self._start) + self._gap + _SHORTFALL < self._promised:
            self.notices.add(f"{self.name} is damaged or cut short. The frames that it has were tracked.")

    def _frame(self, time: float, image: av.VideoFrame) -> Frame:
        check_size(self.name, image.width, image.height)
        return Frame(time, image, round(image.rotation / 90) % 4, self._aspect, dithered=self._dithered)


def _decoded_alone(stream: av.VideoStream, packet: av.Packet | None) -> list[av.VideoFrame]:
    """A key frame, without the later frames that the decoder would otherwise wait for."""
    images = []
    if packet is not None and packet.is_keyframe:
        with suppress(av.FFmpegError):
            images = stream.decode(packet) + stream.decode(None)
        stream.codec_context.flush_buffers()
    return images


def _spaced(images: Iterator[av.VideoFrame], gap: float) -> Iterator[av.VideoFrame]:
    last = -math.inf
    for image in images:
        if image.time is None or abs(image.time - last) >= gap:
            last = image.time or 0.0
            yield image
