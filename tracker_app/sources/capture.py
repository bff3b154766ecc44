"""The capture thread: it keeps the newest picture of a camera or stream, and reconnects when they stop."""

import math
import threading
from time import perf_counter
from typing import NamedTuple

import cv2
import numpy as np

from core.errors import InputError
from tracker_app.sources.cameras import Address, connect, public_name

FROZEN_SECONDS = 2.0
_RETRY_SECONDS, _REPEAT_SECONDS = 0.3, 0.005
_PATIENCE = 4.0  # Seconds of reconnecting, when nobody is watching.
_LEAD = 2.0  # Seconds by which a watched stream may run ahead of the clock, as a file on a web server does.
_LEAST_GAP = 1e-3


class Shot(NamedTuple):
    """BGR pixels, their time on the capture's clock, and when they arrived by `perf_counter`."""

    pixels: np.ndarray
    time: float
    arrived: float


class Capture:
    """If `watched`, somebody is looking: only the newest picture counts, and reconnecting never ends.

    Otherwise a stream, which has a buffer and times of its own, waits for its reader and loses nothing.
    """

    def __init__(self, address: Address) -> None:
        self.address, self.name = address, public_name(address)
        self.watched = False
        self.newest: Shot | None = None
        self.dropped = self.outages = 0
        self.ended = False
        self._is_stream = isinstance(address, str)
        self._device: cv2.VideoCapture | None = None
        self._unread = False
        self._fault = ""
        self._asked = self._changed = math.inf  # When the device was opened, and its picture last changed.
        self._news = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)

    def open(self) -> cv2.VideoCapture:
        """The thread does this by itself, but macOS asks for the camera only from the main one."""
        self._asked = perf_counter()
        device = connect(self.address)
        if not device.isOpened():
            advice = (
                "Check the address, and that the stream is running."
                if self._is_stream
                else "Check that it is plugged in, that no other program has it, "
                "and that the privacy settings allow cameras."
            )
            raise InputError(f"Cannot open {self.name}. {advice}")
        self._device = device
        return device

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def take(self, timeout: float) -> Shot | None:
        """The newest picture, if it has not been taken yet or one comes in time."""
        with self._news:
            if not self._news.wait_for(lambda: self._unread, timeout):
                return None
            self._unread = False
            self._news.notify_all()
            return self.newest

    @property
    def trouble(self) -> str:
        """The watchdog. It runs on the reader's side, because a read from a dead camera may never return."""
        if not self._fault and perf_counter() - self._changed > FROZEN_SECONDS:
            return f"The picture from {self.name} is frozen, or its lens is covered."
        return self._fault

    def close(self, wait: float = 0.5) -> None:
        """A read that hangs is left to its thread, which releases the device when it returns."""
        self._closing.set()
        with self._news:
            self._news.notify_all()
        if self._thread.ident is not None:
            self._thread.join(wait)

    def _run(self) -> None:
        lost = perf_counter()
        try:
            while not self._closing.is_set():
                before = self.newest
                try:
                    was_a_file = self._read(self._device or self.open())
                except InputError as error:
                    was_a_file, self._fault = False, self._fault if before else str(error)
                if self.newest is not before:
                    lost = perf_counter()
                if not self.watched and (was_a_file or perf_counter() - lost > _PATIENCE):
                    return
                self._closing.wait(_RETRY_SECONDS)
        finally:
            self.ended = True

    def _read(self, device: cv2.VideoCapture) -> bool:
        """Until the pictures stop. Returns whether they came much faster than anything live could."""
        first, stamp, waited = None, math.inf, 0.0
        try:
            while not self._closing.is_set() and (pixels := device.read()[1]) is not None:
                earlier, stamp = stamp, device.get(cv2.CAP_PROP_POS_MSEC) / 1000
                shot = self._timed(pixels, stamp - earlier)
                if self.newest is None or _differ(pixels, self.newest.pixels):
                    self._changed = shot.arrived
                elif not self._is_stream:  # A stream may be of a still scene, but every sensor has noise.
                    if shot.arrived - max(self._changed, self._asked) > 2 * FROZEN_SECONDS:
                        break
                    self._closing.wait(_REPEAT_SECONDS)
                    continue
                if first is None:
                    first, self._fault = shot.time, ""
                    self.outages += self.newest is not None
                self._publish(shot)
                waited += perf_counter() - shot.arrived
                if self.watched:
                    self._closing.wait(shot.time - first - (perf_counter() - self._asked) - _LEAD)
        finally:
            device.release()
            self._device = None
        if first is None or self.newest is None:
            raise InputError(f"No picture came from {self.name}. Check that no other program has it.")
        self._fault = f"The pictures from {self.name} have stopped."
        return self.newest.time - first > 2 * (perf_counter() - self._asked - waited)

    def _timed(self, pixels: np.ndarray, stamped_gap: float) -> Shot:
        arrived, last = perf_counter(), self.newest
        if last is None:
            return Shot(pixels, 0.0, arrived)
        # A stream arrives in bursts, so its own stamps are truer; a camera's are often made up.
        gap = arrived - last.arrived
        if self._is_stream and 0 < stamped_gap < gap + _LEAD:
            gap = stamped_gap
        return Shot(pixels, last.time + max(gap, _LEAST_GAP), arrived)

    def _publish(self, shot: Shot) -> None:
        with self._news:
            if self._is_stream and not self.watched:
                self._news.wait_for(lambda: not self._unread or self._closing.is_set())
            self.dropped += self._unread
            self.newest, self._unread = shot, True
            self._news.notify_all()


def _differ(pixels: np.ndarray, earlier: np.ndarray) -> bool:
    """Noise shows in the first row that is looked at."""
    return any(not np.array_equal(*rows) for rows in zip(pixels[::8], earlier[::8], strict=False))
