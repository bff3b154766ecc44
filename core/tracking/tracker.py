"""The tracker: belief, then particles, then the fit to the outline, each smoothed with a fixed lag."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from core.body.motion import POSE, POSE_RATE, RATE, TURN_RATE
from core.tracking import refine
from core.tracking.belief import Belief, Step
from core.tracking.confidence import Confidence, assess
from core.tracking.evidence import Evidence, Witness
from core.tracking.fixed_lag import FixedLag
from core.tracking.flips import Flip, flipped
from core.tracking.modes import Mode, ModeFinder
from core.tracking.motion_model import MotionModel
from core.tracking.particles import ParticleOptimiser, Particles
from core.tracking.sighting import Sighting

_BELIEF_LAG, _FIT_LAG = 3.0, 1.5  # Seconds.
_LONGEST_GAP = 0.5  # Seconds without a sighting, after which the next one starts afresh.
_LONGEST_STEP, _TOP_SPEED = 0.5, 12.0  # Metres, and metres a second.
_EARLY = 0.25  # Of a model frame, by which a tick may come early: timestamps are never exact.


@dataclass(frozen=True, eq=False)
class Thoughts:
    """The belief over views (N_VIEWS,) and over activities, and each rival's share and particles."""

    views: np.ndarray
    activities: np.ndarray
    rivals: list[tuple[float, Particles]]


@dataclass(frozen=True, eq=False)
class Estimate:
    """The person in one frame: a scene of core.tracking.body_image, and the particles behind it."""

    scene: np.ndarray
    particles: Particles
    activity: str
    confidence: Confidence
    thoughts: Thoughts | None


@dataclass(frozen=True, eq=False)
class _Tick:
    """A step of the belief, which runs at the model's rate, and the sightings until the next one."""

    step: Step
    evidence: Evidence
    sightings: list[Sighting]


@dataclass(frozen=True, eq=False)
class _Fitted:
    fit: refine.Fit
    particles: Particles
    activity: str
    confidence: Confidence
    thoughts: Thoughts | None


@dataclass(eq=False)
class _Stretch:
    """What is remembered while the person stays in view. The belief has run up to the time `clock`."""

    clock: float
    witness: Witness = field(default_factory=Witness)
    tick: _Tick | None = None
    chosen: tuple[_Tick, Mode, Particles, Thoughts | None] | None = None
    fitted: _Fitted | None = None

    def is_broken_by(self, time: float, sighting: Sighting | None) -> bool:
        if sighting and self.tick:
            last = self.tick.sightings[0]
            sideways = abs(sighting.azimuth - last.azimuth) * min(sighting.range, last.range)
            if sideways > _LONGEST_STEP + _TOP_SPEED * (time - last.time):
                return True  # It is somebody else.
        return time - self.clock > _LONGEST_GAP


class PoseTracker:
    """Gives one result for each frame, in order: at once if causal, and otherwise some seconds later."""

    def __init__(
        self, model: MotionModel, causal: bool, flips: Sequence[Flip] = (), thinking_aloud: bool = False
    ) -> None:
        self._flips, self._thinking_aloud = flips, thinking_aloud
        self._model, self._causal = model, causal
        self._belief = Belief(model)
        self._find_mode = ModeFinder(model)
        self._optimise = ParticleOptimiser(model)
        self._ticks: FixedLag[_Tick, np.ndarray] = FixedLag(0 if causal else _BELIEF_LAG, self._smooth_ticks)
        self._fits: FixedLag[_Fitted, np.ndarray] = FixedLag(0 if causal else _FIT_LAG, self._smooth_fits)
        self._stretch: _Stretch | None = None
        self._seen: deque[bool] = deque()  # For each frame still owed, whether anybody was in it.
        self._ready: deque[Estimate | None] = deque()

    def update(self, time: float, sighting: Sighting | None) -> list[Estimate | None]:
        """The results that are now final; None is a frame with nobody in it. Times must increase."""
        if self._stretch and self._stretch.is_broken_by(time, sighting):
            self._end_stretch()
        self._seen.append(sighting is not None)
        if sighting:
            self._stretch = self._stretch or _Stretch(time)
            self._observe(self._stretch, sighting)
        return self._release()

    def finish(self) -> list[Estimate | None]:
        self._end_stretch()
        return self._release()

    def _observe(self, stretch: _Stretch, sighting: Sighting) -> None:
        last, ticks = stretch.tick, math.floor((sighting.time - stretch.clock) * RATE + _EARLY)
        if last and ticks < 1:
            if self._causal:
                self._fit(stretch, last, last.step.belief, sighting)
            else:
                last.sightings.append(sighting)
            return
        evidence = stretch.witness.testify(sighting)
        if last:
            step = self._belief.forward(
                last.step, evidence, ticks, sighting.azimuth - last.sightings[0].azimuth
            )
        else:
            step = self._belief.start(evidence)
        stretch.tick = _Tick(step, evidence, [sighting])
        stretch.clock += ticks / RATE
        self._fit_ticks(stretch, self._ticks.push(sighting.time, stretch.tick))

    def _fit_ticks(self, stretch: _Stretch, released: list[tuple[_Tick, np.ndarray]]) -> None:
        for tick, belief in released:
            for sighting in tick.sightings:
                self._fit(stretch, tick, belief, sighting)

    def _fit(self, stretch: _Stretch, tick: _Tick, belief: np.ndarray, sighting: Sighting) -> None:
        if stretch.chosen is None or stretch.chosen[0] is not tick:
            states, belief = flipped(self._flips, sighting.time, tick.step.states, belief)
            mode = self._find_mode(states, belief, stretch.chosen and stretch.chosen[1])
            thoughts = self._thoughts(states, belief, mode, tick.evidence) if self._thinking_aloud else None
            stretch.chosen = tick, mode, self._optimise(mode, tick.evidence), thoughts
        _, mode, particles, thoughts = stretch.chosen
        frame, heading = particles.frame, particles.view - tick.sightings[0].azimuth
        if since := sighting.time - tick.sightings[0].time:
            frame, heading = frame.copy(), heading + since * frame[TURN_RATE]
            frame[POSE] += since * frame[POSE_RATE]

        last = stretch.fitted
        fit = refine.refine(last.fit if last else None, frame, heading, sighting)
        confidence = assess(
            last.confidence if last else None,
            sighting,
            fit.explained,
            mode.share,
            tick.step.strangeness,
            self._causal,
        )
        stretch.fitted = _Fitted(fit, particles, self._model.activities[mode.activity], confidence, thoughts)
        self._keep(self._fits.push(sighting.time, stretch.fitted))

    def _thoughts(self, states: np.ndarray, belief: np.ndarray, mode: Mode, evidence: Evidence) -> Thoughts:
        activities = self._model.states.activities[states]
        rivals = self._find_mode.rivals(states, belief, mode)
        return Thoughts(
            belief.sum(axis=0),
            np.bincount(activities, belief.sum(axis=1), len(self._model.activities)),
            [(rival.share, self._optimise(rival, evidence)) for rival in rivals],
        )

    def _end_stretch(self) -> None:
        if self._stretch:
            self._fit_ticks(self._stretch, self._ticks.flush())
            self._keep(self._fits.flush())
        self._stretch = None

    def _keep(self, released: list[tuple[_Fitted, np.ndarray]]) -> None:
        self._ready += [
            Estimate(scene, item.particles, item.activity, item.confidence, item.thoughts)
            if item.confidence.human
            else None
            for item, scene in released
        ]

    def _release(self) -> list[Estimate | None]:
        results = []
        while self._seen and (self._ready or not self._seen[0]):
            results.append(self._ready.popleft() if self._seen.popleft() else None)
        return results

    def _smooth_ticks(self, ticks: Sequence[_Tick]) -> list[np.ndarray]:
        return self._belief.smooth([tick.step for tick in ticks])

    def _smooth_fits(self, fitted: Sequence[_Fitted]) -> list[np.ndarray]:
        return refine.smooth([item.fit for item in fitted])
