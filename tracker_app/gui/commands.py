"""The File, Play and Live menus."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow

from tracker_app.gui import theme
from tracker_app.gui.actions import Actions, Test
from tracker_app.gui.flows import Flows
from tracker_app.gui.icons import icon
from tracker_app.gui.start import short_name
from tracker_app.gui.widgets import literal
from tracker_app.sessions.explorer import Explorer
from tracker_app.sessions.live import Live
from tracker_app.sessions.playback import FlipKind, Playback
from tracker_app.sessions.playhead import Playhead


class Commands(Actions):
    def __init__(self, window: QMainWindow, flows: Flows) -> None:
        super().__init__(window.menuBar(), ("File", "Play", "Live", "Tools", "View", "Help"))
        self._flows, self._studio = flows, flows.studio
        self._file_menu(window)
        self._play_menu()
        self._live_menu()

    def refresh(self) -> None:
        super().refresh()
        player = self._player()
        _relabel(self.play, *(("Pause", "pause") if player and player.playing else ("Play", "play")))
        _relabel(
            self.record,
            *(("Stop recording", "stop") if self._studio.recorder else ("Record", "record")),
            theme.ALARM.name(),
        )

    def _file_menu(self, window: QMainWindow) -> None:
        add, flows, studio, menu = partial(self.add, "File"), self._flows, self._studio, self.menus["File"]
        self.camera = add("Camera…", flows.choose_camera, "Ctrl+K", "camera", "Track a camera or a stream")
        self.open = add("Open…", flows.choose_file, "Ctrl+O", "open", "Open a video, a saved take or a model")
        add("Open a folder of images…", flows.choose_folder, "Ctrl+Shift+O")
        self.recent = menu.addMenu("Recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self.demo = add("Demo", flows.demo, "Ctrl+D", "person", "Track a synthetic clip")
        self.explore = add("Explore", flows.explore, "Ctrl+L", "latent", "Explore the model's latent space")
        menu.addSeparator()
        self.save = add("Save take…", flows.save_take, "Ctrl+S", "save", when=lambda: studio.unsaved)
        self.export = add(
            "Export…", flows.export, "Ctrl+E", "export", "Export the trimmed range", self._playback
        )
        menu.addSeparator()
        self.home = add(
            "Close", flows.go_home, "Ctrl+W", "home", "Back to the start page", lambda: studio.current
        )
        add("Quit", window.close, "Ctrl+Q")

    def _play_menu(self) -> None:
        studio, menu = self._studio, self.menus["Play"]

        def add(
            text: str,
            do: Callable[[Playhead], object],
            keys: str,
            picture: str = "",
            checked: Test | None = None,
        ) -> QAction:
            return self.on(self._head, "Play", text, do, keys, picture, checked=checked)

        def flip(kind: FlipKind, keys: str) -> QAction:
            tip = f"Flip {kind.replace('-', ' and ')} in the range, or else while the person stays in view"
            text = f"Flip {kind.replace('-', '/')}"
            return self.on(self._retrackable, "Play", text, lambda it: it.flip(kind), keys, kind, tip)

        self.play = self.on(
            self._player, "Play", "Play", lambda it: it.toggle(), "Space", "play", "Play or pause"
        )
        self.previous = add("Previous frame", lambda head: head.step(-1), "Left", "previous")
        self.next = add("Next frame", lambda head: head.step(1), "Right", "next")
        add("Back a second", lambda head: head.skip(-1), "Shift+Left")
        add("Forward a second", lambda head: head.skip(1), "Shift+Right")
        add("Go to the start", lambda head: head.seek(head.bounds[0]), "Home")
        add("Go to the end", lambda head: head.seek(head.bounds[1]), "End")
        menu.addSeparator()
        add("Slower", lambda head: head.change_speed(-1), "-")
        add("Faster", lambda head: head.change_speed(1), "+")
        self.loop = add(
            "Loop",
            lambda head: setattr(head, "looping", not head.looping),
            "L",
            "loop",
            lambda: (head := self._head()) and head.looping,
        )
        menu.addSeparator()
        self.trim_start = add(
            "Start the range here", lambda head: head.trim_to(first=head.index), "I", "trim start"
        )
        self.trim_end = add("End the range here", lambda head: head.trim_to(last=head.index), "O", "trim end")
        self.untrim = add("Clear the range", lambda head: setattr(head, "trim", None), "X", "close")
        menu.addSeparator()
        self.flips = [flip("front-back", "F"), flip("left-right", "Shift+F")]
        self.on(self._retrackable, "Play", "Track again", lambda it: it.track(), "Ctrl+R", "again")
        self.back = self.add(
            "Play", "Stop exploring", studio.stop_exploring, "Esc", "back", when=lambda: studio.explorer
        )

    def _live_menu(self) -> None:
        add, flows, studio, memory = partial(self.add, "Live"), self._flows, self._studio, self._flows.memory

        def switch(text: str, key: str, keys: str, when: Test) -> QAction:
            flag = partial(memory.flag, key, False)
            return add(text, lambda: memory.setValue(key, not flag()), keys, when=when, checked=flag)

        def idle() -> Live | None:
            return None if studio.recorder else studio.live

        self.record = add(
            "Record",
            lambda: flows.record(memory.flag("video", False)),
            "R",
            "record",
            "Start or stop recording a take",
            lambda: studio.recorder or (studio.live and studio.live.tracking),
        )
        self.with_video = switch("Record the video too", "video", "", idle)
        self.mirror = switch("Mirror", "mirror", "M", lambda: studio.live)
        self.relearn = self.on(
            idle,
            "Live",
            "Learn the room again",
            lambda live: live.restart(live.options, step_out=True),
            "B",
            "again",
        )
        self.menus["Live"].addSeparator()
        self.send = add("Send to an avatar (VMC)…", flows.toggle_sending, checked=lambda: studio.sender)

    def _list_recent(self) -> None:
        self.recent.clear()
        memory = self._flows.memory
        for name in memory.recent():
            action = self.recent.addAction(literal(short_name(name)), partial(self._flows.reopen, name))
            action.setStatusTip(name)
        self.recent.addSeparator()
        self.recent.addAction("Forget these", partial(memory.remove, "recent"))

    def _playback(self) -> Playback | None:
        playback = self._studio.playback
        return playback if playback and playback.take.frames and not self._studio.explorer else None

    def _head(self) -> Playhead | None:
        return playback.playhead if (playback := self._playback()) else None

    def _player(self) -> Explorer | Playhead | None:
        return self._studio.explorer or self._head()

    def _retrackable(self) -> Playback | None:
        return playback if (playback := self._playback()) and playback.source else None


def _relabel(action: QAction, text: str, picture: str, *colour: str) -> None:
    if action.data() != picture:
        action.setData(picture)
        action.setText(text)
        action.setIcon(icon(picture, *colour))
