"""The latent inspector: which space, axes and map are shown, and what dragging on them does."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget

from tracker_app.gui.icons import icon
from tracker_app.gui.panels.latent_plot import LAYERS, LatentPlot
from tracker_app.gui.widgets import column, lay_out, row
from tracker_app.sessions.chart import MAPS, Atlas
from tracker_app.sessions.session import NOTHING, Moment
from tracker_app.sessions.studio import Studio

_SETTLED = 6  # Frames that tracking must stay in a space for the inspector to follow it there.


class LatentView(QWidget):
    _active = 0  # The space that tracking is in.

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self.moment = studio, NOTHING
        self.plots = [LatentPlot(name) for name in MAPS]
        self.space, self.across, self.up, self.maps = (QComboBox() for _ in range(4))
        self.maps.addItems([*MAPS, "both"])
        for box, tip in (
            (self.space, "The model has a latent space for each family of activities"),
            (self.across, "The latent axis across"),
            (self.up, "The latent axis up"),
            (self.maps, "The precision of P(pose | z), of P(features | z), or both side by side"),
        ):
            box.setToolTip(tip)
        self.space.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.space.setMinimumContentsLength(6)
        for box in (self.across, self.up):
            box.activated.connect(self._choose_axes)
        self.maps.currentTextChanged.connect(self._choose_maps)
        for plot in self.plots:
            plot.held.connect(self._hold)
            plot.released.connect(lambda: studio.explore().release())
            plot.jumped.connect(studio.go_to)
        controls = row(self.space, self.across, self.up, self.maps, self._layers_button(), spacing=4)
        controls.setStretch(0, 1)
        lay_out(self, column(controls, row(*self.plots, spacing=2), spacing=4))
        self._choose_maps(MAPS[0])
        self._learn_model()

    def show_moment(self, moment: Moment) -> None:
        self.moment = moment
        for plot in self.plots:
            plot.moment, plot.can_jump = moment, self._studio.current is self._studio.playback
            plot.tracked.update()

    def refresh(self) -> None:
        if self._atlas.model is not self._studio.model:
            self._atlas.close()
            self._learn_model()
        if self.visibleRegion().isEmpty():
            return
        recent = {pose.space for pose in self.moment.trail[-_SETTLED:]}
        if (
            len(recent) == 1
            and 0 <= (active := recent.pop()) < len(self._atlas.axes)
            and active != self._active
        ):
            self._active = active
            self.space.setItemText(0, f"follow: {self._atlas.model.spaces[active].name}")
        number = self.space.currentIndex() - 1
        chart = self._atlas.chart(self._active if number < 0 else number)
        if chart and chart is not self.plots[0].chart:
            self.across.setCurrentIndex(chart.axes[0])
            self.up.setCurrentIndex(chart.axes[1])
            for plot in self.plots:
                plot.show_chart(chart)

    def finish(self) -> None:
        self._atlas.close()

    def _learn_model(self) -> None:
        model = self._studio.model
        self._atlas, self._active = Atlas(model), 0
        axes = [f"z{axis + 1}" for axis in range(model.latent_axes)]
        spaces = [f"follow: {model.spaces[0].name}", *(space.name for space in model.spaces)]
        for box, items in ((self.space, spaces), (self.across, axes), (self.up, axes)):
            box.clear()
            box.addItems(items)
        for plot in self.plots:
            plot.chart = None

    def _layers_button(self) -> QToolButton:
        made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        made.setToolTip("What is drawn")
        made.setIcon(icon("settings"))
        made.setStyleSheet("::menu-indicator { image: none; }")
        menu = QMenu(made)
        for layer in LAYERS:
            action = menu.addAction(layer)
            action.setCheckable(True)
            action.setChecked(True)
            action.toggled.connect(partial(self._toggle, layer))
        made.setMenu(menu)
        return made

    def _toggle(self, layer: str, _: bool) -> None:
        for plot in self.plots:
            plot.layers ^= {layer}
            plot.learned.update()
            plot.tracked.update()

    def _choose_maps(self, name: str) -> None:
        for plot in self.plots:
            plot.setVisible(name in (plot.name, "both"))

    def _choose_axes(self) -> None:
        """Choosing the axis that the other box has swaps the two."""
        if chart := self.plots[0].chart:
            across, up = self.across.currentIndex(), self.up.currentIndex()
            self._atlas.axes[chart.number] = (across, up) if across != up else (chart.axes[1], chart.axes[0])

    def _hold(self, place: np.ndarray) -> None:
        if chart := self.plots[0].chart:
            pose = self.moment.pose
            near = pose.latent if pose and chart.holds(pose) else None
            self._studio.explore().hold(chart.number, chart.lift(place, near))
