"""The Tools menu: the settings, and the long jobs that make files for them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from core.methods import DEFAULT_METHOD, METHODS
from tracker_app.gui.actions import Actions
from tracker_app.gui.dialogs.calibration import FloorDialog, LensDialog
from tracker_app.gui.dialogs.messages import choose_output, explained, inform
from tracker_app.gui.dialogs.progress import run_job
from tracker_app.gui.dialogs.report import ReportDialog
from tracker_app.gui.dialogs.settings import SettingsDialog
from tracker_app.gui.dialogs.training import TrainingDialog
from tracker_app.gui.flows import Flows
from tracker_app.options import Options
from tracker_app.sessions.job import Job

if TYPE_CHECKING:
    from tracker_app.gait import Report


class Tools:
    """What the jobs need is slow to import, so each imports its own, on its worker."""

    def __init__(self, flows: Flows, actions: Actions) -> None:
        self._flows, self._window, self._studio = flows, flows.window, flows.studio
        add = partial(actions.add, "Tools", when=lambda: not flows.studio.recorder)
        self.settings = add(
            "Settings…", self._settings, "Ctrl+,", "settings", "The person, the camera and the model"
        )
        actions.menus["Tools"].addSeparator()
        self.methods = {
            name: add(
                f"Track by {name.upper()}",
                partial(self._track_by, name),
                checked=partial(self._tracks_by, name),
            )
            for name in METHODS
        }
        actions.menus["Tools"].addSeparator()
        self.lens = add("Calibrate the lens…", self._calibrate_lens)
        self.floor = add("Calibrate the floor…", self._calibrate_floor)
        self.train = add("Train on your own motion…", self._train, "Ctrl+T")

    @explained()
    def save_report(self, report: "Report") -> None:
        from tracker_app.gait import write_report

        if path := self._output(
            "Save the report", f"{Path(report.name).stem}-gait", {".html": "Page", ".json": "Figures"}
        ):
            write_report(report, [path])
            self._flows.say(f"Wrote {path}")

    def _tracks_by(self, method: str) -> bool:
        return self._studio.options.method == method

    def _track_by(self, method: str) -> None:
        self._flows.configure(replace(self._studio.options, method=method))

    def _settings(self) -> None:
        dialog = SettingsDialog(self._window, self._studio.options)
        if dialog.ask():
            self._flows.configure(dialog.options)

    @explained()
    def _save_board(self) -> None:
        from tracker_app.calibrating import save_board

        if path := self._output("Save the board", "board", {".png": "Picture"}):
            inform(self._window, save_board(path))

    def _calibrate_lens(self) -> None:
        def work(output: Path, job: Job) -> str:
            from tracker_app.calibrating import calibrate_lens

            return calibrate_lens(given, output, job.report)

        dialog = LensDialog(self._window, self._footage(), self._save_board)
        if dialog.ask():
            given = dialog.given()
            self._make("camera", "Calibrating the lens", work, replace(self._studio.options, fov=None))

    def _calibrate_floor(self) -> None:
        def work(output: Path, job: Job) -> str:
            from tracker_app.calibrating import calibrate_floor

            return calibrate_floor(given, output, job.report, options)

        dialog = FloorDialog(self._window, self._footage(), self._studio.options)
        if dialog.ask():
            given, options = dialog.given(), dialog.options
            self._make("camera", "Calibrating the floor", work, replace(options, fov=None))

    def _train(self) -> None:
        def work(output: Path, job: Job) -> str:
            from tracker_app.training import train_to_file

            return train_to_file(inputs, output, job.report, **choices)

        dialog = TrainingDialog(self._window, self._flows.memory.text("folder"))
        if dialog.ask():
            inputs, choices = dialog.inputs(), dialog.choices()
            self._make("model", "Training", work, replace(self._studio.options, method=DEFAULT_METHOD))

    @explained()
    def _make(self, option: str, title: str, work: Callable[[Path, Job], str], options: Options) -> None:
        """Make the file for an option, show the report, and offer to track with it."""
        formats = {".npz": "Motion model"} if option == "model" else {".toml": "Camera file"}
        path = self._output(f"Save the {option} as", f"my-{option}", formats)
        report = path and run_job(self._window, title, partial(work, path))
        if report and ReportDialog(self._window, title, report, f"Use this {option}").ask():
            changes: dict = {option: path}
            self._flows.configure(replace(options, **changes), reload=True)

    def _output(self, title: str, stem: str, formats: dict[str, str]) -> Path | None:
        return choose_output(self._window, self._flows.memory, title, stem, formats)

    def _footage(self) -> str:
        playback = self._studio.playback
        return playback.source.name if playback and playback.source else ""
