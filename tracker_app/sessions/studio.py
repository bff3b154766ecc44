"""What is open in the window, and the ways from one thing to the next."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile, ZipFile

from core.tracking.motion_model import MotionModel
from tracker_app.exports import save
from tracker_app.options import Options
from tracker_app.results import TrackedPose
from tracker_app.sessions import clips
from tracker_app.sessions.explorer import Explorer
from tracker_app.sessions.job import Job
from tracker_app.sessions.live import Live
from tracker_app.sessions.playback import Playback
from tracker_app.sessions.recording import Recorder, Recording, video_beside
from tracker_app.sessions.session import NOTHING, Moment, Session
from tracker_app.sources import open_source
from tracker_app.sources.capture import Capture
from tracker_app.sources.images import ImageFolder
from tracker_app.sources.live import LiveSource
from tracker_app.sources.source import Source

if TYPE_CHECKING:
    from tracker_app.exports.vmc import VmcSender


class Studio:
    """The explorer lies over the session, which goes on underneath. `unsaved` is on show, if not None."""

    def __init__(self, options: Options) -> None:
        self.options = replace(options, insight=True)
        self.model: MotionModel = options.motion_model()
        self.session: Live | Playback | None = None
        self.explorer: Explorer | None = None
        self.unsaved: Recording | None = None
        self._opened: list[Path] = []
        self.sender: VmcSender | None = None
        self._shown = NOTHING

    @property
    def current(self) -> Session | None:
        return self.explorer or self.session

    @property
    def live(self) -> Live | None:
        return self.session if isinstance(self.session, Live) else None

    @property
    def playback(self) -> Playback | None:
        return self.session if isinstance(self.session, Playback) else None

    @property
    def recorder(self) -> Recorder | None:
        return self.live.recorder if self.live else None

    def moment(self) -> Moment:
        moment = self.current.moment() if self.current else NOTHING
        if moment.people and moment.people is not self._shown.people and not self.live:
            self._send(moment.people[0])  # A camera's poses are sent by its own thread, which is sooner.
        self._shown = moment
        return moment

    def send_to(self, address: str | None) -> None:
        """Send each pose on show over VMC, or with None, stop."""
        sender, self.sender = self.sender, None
        if sender:
            sender.close()
        if address:
            from tracker_app.exports.vmc import VmcSender  # SciPy is slow to import.

            self.sender = VmcSender(address)

    def open(self, path: Path) -> None:
        """A video, a folder of images, a saved take, or a model, which is then explored."""
        if path.suffix.lower() in clips.TAKES and _is_model(path):
            self.close()
            self.configure(replace(self.options, model=path), reload=True)
            self.explore()
        elif path.suffix.lower() in clips.TAKES:
            self._begin(clips.play_take(path.name, path, video_beside(path), self._loaded()))
            self._opened = [path]
        else:
            self.play(
                open_source(path, replace(self.options, fps=self.options.fps if path.is_dir() else None))
            )

    def play(self, source: Source) -> None:
        if isinstance(source, LiveSource):
            self.watch(source.capture, step_out=self.options.background is None and not self.options.masks)
        else:
            self._begin(clips.play_source(source, self._loaded()))

    def watch(self, capture: Capture, step_out: bool) -> None:
        self._begin(Live(capture, self._loaded(), step_out, self._send))

    def demo(self) -> None:
        self._begin(clips.play_demo(self._loaded()))

    def replay(self, recording: Recording) -> None:
        assert recording.poses
        self._begin(clips.play_take(recording.name, recording.poses, recording.video, self._loaded()))
        self.unsaved = recording

    def go_to(self, time: float) -> None:
        if self.playback and not self.explorer:
            self.playback.playhead.playing = False
            self.playback.playhead.seek(self.playback.playhead.frame_at(time))

    def pick(self, u: float, v: float) -> None:
        """Follow whoever is at this pixel of the frame on show."""
        if self.session and not self.explorer:
            self.session.pick(u, v)

    def explore(self) -> Explorer:
        if self.playback:
            self.playback.playhead.playing = False
        if self.explorer is None:
            pose = self._shown.pose
            self.explorer = Explorer(self.model, round(pose.heading) % 360) if pose else Explorer(self.model)
        return self.explorer

    def stop_exploring(self) -> None:
        if self.explorer:
            self.explorer.close()
        self.explorer = None

    def configure(self, options: Options, reload: bool = False) -> None:
        """Whatever is open is tracked again. `reload` if the model's file has been written anew."""
        kept = not reload and options.model == self.options.model
        self.model = (replace(options, model=self.model) if kept else options).motion_model()
        new = {field.name: getattr(options, field.name) for field in fields(options)}
        changes = {name: value for name, value in new.items() if value != getattr(self.options, name)}
        if changes.keys() & {"fov", "camera"}:  # Either takes the other's place.
            changes |= {"fov": options.fov, "camera": options.camera}
        self.options, changes["model"] = options, self.model
        if self.explorer:
            self.stop_exploring()
            self.explore()
        if self.live:
            self.live.restart(self._loaded(), self.live.step_out)
        elif self.playback and isinstance(self.playback.source, ImageFolder):
            self.open(Path(self.playback.source.name))  # Options decide how it is read.
        elif self.playback:
            self.playback.track(**changes)

    def start_recording(self, with_video: bool) -> None:
        assert self.live
        self.live.recorder = Recorder(with_video, self.model.activities)

    def stop_recording(self) -> None:
        """The take is then replayed, unless it is empty."""
        if (recording := self._finish_recording()) is None:
            return
        if recording.poses:
            self.replay(recording)
        else:
            recording.discard()

    def export(self, outputs: Sequence[Path], job: Job) -> list[Path]:
        """The trimmed range of what is being played, once tracking has been through it."""
        assert self.playback
        self.playback.wait(job)
        source, poses = self.playback.source, self.playback.poses(job, *self.playback.playhead.bounds)
        inputs = [*self._opened, *(source.paths if source else ()), *self.options.files()]
        with ExitStack() as stack:
            frames = stack.enter_context(closing(source.frames())) if source else None
            return save(poses, outputs, frames, inputs)

    def save_take(self, path: Path, job: Job) -> Path:
        assert self.playback and self.unsaved
        self.playback.wait(job)
        self.unsaved.save(self.playback.poses(job), path)
        return path

    def discard_take(self) -> None:
        recording = self.unsaved
        self.close()
        if recording:
            recording.discard()

    def close(self) -> None:
        """An unsaved take stays on disk, and is offered on the start page."""
        self.stop_exploring()
        self._finish_recording()
        if self.session:
            self.session.close()
        self.session, self.unsaved, self._opened = None, None, []

    def _finish_recording(self) -> Recording | None:
        if not (self.live and (recorder := self.recorder)):
            return None
        self.live.recorder = None
        return recorder.finish()

    def _begin(self, session: Live | Playback) -> None:
        self.close()
        self.session = session
        self.options = replace(self.options, pick=None)  # It was meant for the first clip alone.

    def _send(self, pose: TrackedPose) -> None:
        if sender := self.sender:
            sender.send(pose)

    def _loaded(self) -> Options:
        return replace(self.options, model=self.model)


def _is_model(path: Path) -> bool:
    """Models and takes share a suffix. A file that is neither is left for the reader of takes to explain."""
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return "credit.npy" in archive.namelist()
    return False
