"""Measure the real window, with every panel open, on a 720p30 stream that ffmpeg plays on loopback.

    xvfb-run -s "-screen 0 1366x768x24" python -m benchmarks.window VIDEO [--memory MINUTES]

Without --background IMAGE, tracking starts with the person in view, which takes the network. Capture is when
OpenCV hands a frame over, and screen when Qt has sent it to the display. It runs on Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from tests.streams import Stream
from tracker_app.gui.application import start
from tracker_app.gui.window import Window
from tracker_app.options import Options
from tracker_app.sources.capture import Capture

LIVE_SECONDS, COMPILING_SECONDS = 15, 6
LEFT, Area = Qt.MouseButton.LeftButton, Qt.DockWidgetArea
OPENING = """
import os, sys
from tracker_app.cli import main
from tracker_app.gui.start import StartPage
StartPage.paintEvent = lambda *_: os._exit(0)
sys.argv[1:] = ["view"]
main()
"""
FIRST_RUN = """
import sys, time
from tracker_app.cli import main
from tracker_app.gui.window import Window
tick = Window.timerEvent
def timed(window, event):
    print(time.monotonic(), flush=True)
    tick(window, event)
Window.timerEvent = timed
sys.argv[1:] = ["view", sys.argv[1]]
main()
"""


def pause(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def until(condition: Callable[[], object], seconds: float = 180) -> None:
    end = time.perf_counter() + seconds
    while not condition():
        if time.perf_counter() > end:
            raise TimeoutError("The window did not get there. Is anybody tracked in this video?")
        pause(0.02)


def report(name: str, seconds: list[float], target: float) -> None:
    median, high = 1000 * np.percentile(seconds, (50, 95))
    print(f"{name:18} median {median:6.1f} ms, p95 {high:6.1f} ms of {len(seconds)} (target {target})")


def opening() -> None:
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", OPENING], check=True)
        seconds.append(time.perf_counter() - began)
    report("window up", seconds, 2000)


def first_run(video: Path, folder: str) -> None:
    """With nothing compiled: how the window answers meanwhile, and how soon it closes."""
    environment, began = os.environ | {"NUMBA_CACHE_DIR": folder}, time.monotonic()
    with subprocess.Popen(
        [sys.executable, "-c", FIRST_RUN, video], env=environment, stdout=subprocess.PIPE
    ) as child:
        ticks = [float(child.stdout.readline())]
        while ticks[-1] < began + COMPILING_SECONDS:
            ticks.append(float(child.stdout.readline()))
        child.terminate()
        child.communicate()
    print(
        f"{'first run':18} up in {ticks[0] - began:.2f} s; longest freeze while compiling "
        f"{1000 * np.diff(ticks).max():.0f} ms; closed in {time.monotonic() - ticks[-1]:.2f} s"
    )


def live(window: Window, stream: Stream, minutes: float) -> None:
    window.studio.watch(Capture(stream.url), step_out=False)
    session = window.studio.live
    until(lambda: window.moment.pose)
    for title, area in (("Gait", Area.LeftDockWidgetArea), ("Ambiguity", Area.RightDockWidgetArea)):
        window.addDockWidget(area, window.docks.docks[title])  # Out from behind their tabs.
    pause(2)
    until(window.status.bar.isHidden)  # Compiling, on a first run.
    assert not any(dock.widget().visibleRegion().isEmpty() for dock in window.docks.docks.values())
    if minutes:
        memory(window, minutes)
        return
    session.timings, window.transport.delays, dropped = deque(), deque(), session.dropped
    seen = set()
    watcher = QTimer(interval=10, timeout=lambda: window.moment.pose and seen.add(window.moment.arrived))
    watcher.start()
    pause(LIVE_SECONDS)
    watcher.stop()
    posed, drawn = list(session.timings), list(window.transport.delays)
    rate, sent = ((len(pairs) - 1) / (pairs[-1][0] - pairs[0][0]) for pairs in (drawn, posed))
    missed = session.dropped - dropped
    print(f"{'drawn':18} {rate:.1f} fps of the {sent:.1f} tracked; {missed} dropped (target 30)")
    for name, pairs, target in (("capture to pose", posed, 10), ("capture to screen", drawn, 50)):
        report(name, [end - arrived for arrived, end in pairs if arrived in seen], target)
    print(f"{'':18} (frames with a person in them; silhouettes: {session.pipeline.silhouette_method})")


def memory(window: Window, minutes: float) -> None:
    window.studio.start_recording(with_video=True)
    sizes = []
    for _ in range(10):
        pause(6 * minutes)
        sizes.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20)
    print("resident MB while recording with video:", *(f"{size:.0f}" for size in sizes))
    print(f"{window.studio.live.dropped} frames dropped")


def gesture(window: Window, widget: QWidget, points: list[QPoint]) -> list[float]:
    """Drag through the points. Returns the seconds from each move until every panel has drawn the result."""
    QTest.mousePress(widget, LEFT, pos=points[0])
    seconds = []
    for point in points[1:]:
        pause(0.012)
        before, began = window.moment, time.perf_counter()
        QTest.mouseMove(widget, point)
        while window.moment is before and time.perf_counter() < began + 1:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        for _ in range(2):  # The plots ask for their repaint one round later.
            QApplication.processEvents()
        seconds.append(time.perf_counter() - began)
    QTest.mouseRelease(widget, LEFT, pos=points[-1])
    return seconds


def scrub(window: Window, video: Path) -> None:
    window.studio.open(video)
    until(lambda: not window.studio.playback.busy)
    timeline = window.transport.timeline
    xs = np.random.default_rng(0).integers(12, timeline.width() - 12, 80)
    points = [QPoint(x, 20) for before, x in pairwise(xs.tolist()) if abs(x - before) > 50]
    report("scrub", gesture(window, timeline, points), 100)


def drag(window: Window) -> None:
    window.studio.explore()
    plot = window.latent.plots[0]
    until(lambda: window.moment.pose and plot.chart)
    pause(0.2)
    centre, radius = plot.rect().center(), 0.3 * plot.height()
    points = [
        centre + QPoint(round(radius * np.cos(a)), round(radius * np.sin(a))) for a in np.arange(0, 15, 0.15)
    ]
    report("latent drag", gesture(window, plot.viewport(), points), 16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--background", type=Path)
    parser.add_argument("--memory", type=float, default=0, metavar="MINUTES", help="watch the memory instead")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
        clip = Path(folder, "720p30.mp4")
        fit = "fps=30,scale=1280:720:force_original_aspect_ratio=decrease,pad=1280:720:-1:-1"
        coding = ["-preset", "ultrafast", "-tune", "zerolatency", "-pix_fmt", "yuv420p", "-g", "30"]
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", arguments.video, "-an", "-vf", fit, *coding, clip], check=True
        )
        if not arguments.memory:
            opening()
            first_run(clip, folder)
        window = start(None, Options(background=arguments.background))
        with Stream(clip) as stream:
            live(window, stream, arguments.memory)
        if not arguments.memory:
            scrub(window, arguments.video)
            drag(window)
        window.studio.close()
        window.close()


if __name__ == "__main__":
    main()
