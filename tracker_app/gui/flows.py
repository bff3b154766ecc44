"""What the user's commands do, with the questions that they ask on the way."""

import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from core.errors import InputError
from tracker_app.exports import FORMATS
from tracker_app.gui.dialogs.camera import CameraDialog
from tracker_app.gui.dialogs.form import VIDEOS
from tracker_app.gui.dialogs.messages import ask, choose_output, explained
from tracker_app.gui.dialogs.progress import run_job
from tracker_app.gui.memory import Memory
from tracker_app.options import Options
from tracker_app.sessions.recording import Recording
from tracker_app.sessions.studio import Studio
from tracker_app.sources.capture import Capture
from tracker_app.sources.source import Source


class Flows:
    """`say` shows a passing message."""

    def __init__(self, window: QWidget, studio: Studio, say: Callable[[str], None]) -> None:
        self.window, self.studio, self.memory, self.say = window, studio, Memory(), say

    def choose_file(self) -> None:
        kinds = f"Videos, takes and models ({VIDEOS} *.npz *.npy);;All files (*)"
        if name := QFileDialog.getOpenFileName(
            self.window, "Open a video", self.memory.text("folder"), kinds
        )[0]:
            self.open(Path(name))

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self.window, "Open a folder of images", self.memory.text("folder")
        ):
            self.open(Path(name))

    @explained()
    def open(self, path: Path) -> None:
        if self.may_leave():
            self.studio.open(path.absolute())
            self._remember(path)

    @explained()
    def play(self, source: Source) -> None:
        self.studio.play(source)
        if not source.live:
            self._remember(Path(source.name))

    def reopen(self, recent: str) -> None:
        if "://" in recent:
            self.choose_camera(recent)
        else:
            self.open(Path(recent))

    @explained()
    def choose_camera(self, stream: str = "") -> None:
        dialog = CameraDialog(self.window, self.memory, stream)
        if not dialog.ask():
            return
        capture, step_out = Capture(dialog.address()), dialog.step_out.isChecked()
        if not self.may_leave():
            return
        self.studio.close()  # A camera can be open only once.
        if isinstance(capture.address, str):
            if "://" in capture.name:
                self.memory.remember(capture.name)
        elif sys.platform == "darwin":
            try:
                capture.open()
            except InputError:  # The first try fails while the user is being asked; the thread tries again.
                self.say("Allow the camera in System Settings, under Privacy & Security.")
        self.studio.watch(capture, step_out)

    @explained()
    def demo(self) -> None:
        if self.may_leave():
            self.studio.demo()

    def explore(self) -> None:
        self.studio.explore()

    @explained()
    def recover(self, recording: Recording) -> None:
        if self.may_leave():
            self.studio.replay(recording)

    @explained()
    def configure(self, options: Options, reload: bool = False) -> None:
        self.studio.configure(options, reload)

    def go_home(self) -> None:
        if self.may_leave():
            self.studio.close()

    @explained()
    def record(self, with_video: bool) -> None:
        if self.studio.recorder:
            self.studio.stop_recording()
        else:
            self.studio.start_recording(with_video)

    def may_leave(self) -> bool:
        """Whether what is open may go. The user decides about a take that is not saved."""
        if not (self.studio.recorder or self.studio.unsaved):
            return True
        answer = ask(self.window, "This take has not been saved.")
        if answer == "cancel":
            return False
        with explained():
            self.studio.stop_recording()
        if answer == "discard":
            self.studio.discard_take()
        elif self.studio.unsaved:
            self.save_take()
        return self.studio.unsaved is None

    @explained()
    def save_take(self) -> None:
        assert self.studio.unsaved
        path = choose_output(
            self.window, self.memory, "Save the take", self.studio.unsaved.name, {".npz": "Take"}
        )
        if path and run_job(self.window, "Saving the take", lambda job: self.studio.save_take(path, job)):
            self.studio.discard_take()
            self.open(path)
            self.say(f"Saved {path}")

    @explained()
    def export(self) -> None:
        playback = self.studio.playback
        assert playback
        stem = Path(playback.title).stem + "-tracked"
        formats = {suffix: name for suffix, name in FORMATS.items() if playback.source or suffix != ".mp4"}
        path = choose_output(self.window, self.memory, "Export", stem, formats)
        if path and (
            written := run_job(self.window, "Exporting", lambda job: self.studio.export([path], job))
        ):
            self.say(f"Wrote {', '.join(map(str, written))}")

    @explained()
    def toggle_sending(self) -> None:
        address = None
        if self.studio.sender is None:
            words, usual = "Send the pose over OSC, in the VMC protocol, to HOST:PORT", "127.0.0.1:39539"
            address, agreed = QInputDialog.getText(
                self.window, "Send to an avatar", words, text=self.memory.text("vmc", usual)
            )
            if not agreed:
                return
            self.memory.setValue("vmc", address := address.strip())
        self.studio.send_to(address)

    def _remember(self, path: Path) -> None:
        self.memory.remember(str(path.absolute()))
        self.memory.setValue("folder", str(path.absolute().parent))
