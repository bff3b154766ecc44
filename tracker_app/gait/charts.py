"""The page's plots, as shapes in SVG's coordinates."""

from dataclasses import dataclass, field

import numpy as np

from core.body.skeleton import SIDES
from tracker_app.gait.exercises import Exercise
from tracker_app.gait.walking import CYCLE, Curve, Walk

_LEFT, _TOP, _RIGHT, _BOTTOM = 44, 10, 14, 40  # Margins.


@dataclass
class Chart:
    """`shapes` are a style's name and a path."""

    title: str
    x_label: str
    size: tuple[int, int]
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    y_names: dict[float, str] | None = None
    shapes: list[tuple[str, str]] = field(default_factory=list)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom."""
        return _LEFT, _TOP, self.size[0] - _RIGHT, self.size[1] - _BOTTOM

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        return [(self._x(x).item(), f"{x:g}") for x in _round_numbers(*self.x_range, self.size[0] // 60)]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        names = self.y_names or {y: f"{y:g}" for y in _round_numbers(*self.y_range, 6)}
        return [(self._y(y).item(), name) for y, name in names.items()]

    def draw(self, style: str, xs: np.ndarray, ys: np.ndarray) -> None:
        """A line through the points, broken at each NaN."""
        path, verb = [], "M"
        for x, y in zip(self._x(xs).tolist(), self._y(ys).tolist(), strict=True):
            path += [] if np.isnan(y) else [f"{verb}{x:.1f} {y:.1f}"]
            verb = "M" if np.isnan(y) else "L"
        self.shapes.append((style, "".join(path)))

    def dots(self, style: str, xs: np.ndarray, ys: np.ndarray) -> None:
        """Lines of no length, which round caps make visible."""
        self.draw(f"dot {style}", np.repeat(xs, 3), np.outer(ys, (1, 1, np.nan)).ravel())

    def _x(self, values: np.ndarray | float) -> np.ndarray:
        return np.round(np.interp(values, self.x_range, self.box[::2]), 1)

    def _y(self, values: np.ndarray | float) -> np.ndarray:
        return np.round(np.interp(values, self.y_range, self.box[::-2]), 1)


def cycle_chart(title: str, curves: dict[str, Curve]) -> Chart:
    bands = {side: np.r_[mean + sd, (mean - sd)[::-1]] for side, (mean, sd) in curves.items()}
    chart = Chart(f"{title}, °", "% of the gait cycle", (300, 230), (0, 100), _padded(list(bands.values())))
    for side, band in bands.items():
        chart.draw(f"band {side}", np.r_[CYCLE, CYCLE[::-1]], band)
    for side, curve in curves.items():
        chart.draw(f"line {side}", CYCLE, curve.mean)
    return chart


def events_chart(walk: Walk) -> Chart:
    times = np.concatenate([*walk.heel_strikes.values(), *walk.toe_offs.values()])
    names = dict(zip((1.0, 0.0), SIDES, strict=True))
    title = "Heel strikes (large) and toe-offs (small)" if any(walk.toe_offs.values()) else "Heel strikes"
    chart = Chart(title, "Seconds", (920, 130), _padded(times), (-0.6, 1.6), names)
    for level, side in names.items():
        for style, events in ((side, walk.heel_strikes[side]), (f"small {side}", walk.toe_offs[side])):
            chart.dots(style, np.array(events), np.full(len(events), level))
    return chart


def exercise_chart(exercise: Exercise) -> Chart:
    title, span = f"{exercise.measure.name}, {exercise.measure.unit}", (exercise.times[0], exercise.times[-1])
    chart = Chart(title, "Seconds", (920, 230), span, _padded(exercise.values))
    chart.draw("line plain", exercise.times, exercise.values)
    chart.dots("plain", *np.transpose([(each.peak, each.extreme) for each in exercise.repetitions]))
    return chart


def _padded(values: np.ndarray | list[np.ndarray]) -> tuple[float, float]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = 0.05 * max(high - low, 1)
    return low - margin, high + margin


def _round_numbers(low: float, high: float, most: int) -> list[float]:
    power = 10 ** np.floor(np.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * most >= high - low)
    return (step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0).tolist()
