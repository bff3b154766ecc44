"""The tracker: belief, then particles, then the fit to the outline, each smoothed with a fixed lag."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.body.motion import CLEARANCE, RATE, SPEED_FRONT, SPEED_LEFT
from core.tracking import refine
from core.tracking.confidence import Confidence, assess, forewarned
from core.tracking.evidence import Evidence, Witness
from core.tracking.fixed_lag import FixedLag
from core.tracking.flips import Flip
from core.tracking.footing import Footing
from core.tracking.guess import Guess, guess, steady
from core.tracking.inference import Dplsa, Inference, Thoughts, Verdict
from core.tracking.motion_model import MotionModel
from core.tracking.naming import Namer
from core.tracking.particles import Particles
from core.tracking.sighting import Sighting

_BELIEF_LAG, _GUESS_LAG, _FIT_LAG = 3.0, 0.5, 1.5  # Seconds.
_LONGEST_GAP = 0.5  # Seconds without a sighting, after which the next one starts afresh.
_LONGEST_STEP, _TOP_SPEED = 0.5, 12.0  # Metres, and metres a second.
_BELT_SPEED = 0.6  # Metres a second. A gait this fast that gets nowhere is on a treadmill.
_EARLY = 0.25  # Of a model frame, by which a tick may come early: timestamps are never exact.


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

    step: object
    evidence: Evidence
    sightings: list[Sighting]


@dataclass(frozen=True, eq=False)
class _Guessed:
    guess: Guess
    sighting: Sighting
    tick: _Tick
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class _Fitted:
    fit: refine.Fit
    guessed: _Guessed
    confidence: Confidence
    on_floor: bool


class _Final(NamedTuple):
    scene: np.ndarray
    confidence: Confidence
    activity: int


@dataclass(eq=False)
class _Stretch:
    """What is remembered while the person stays in view. The belief has run up to the time `clock`."""

    clock: float
    witness: Witness
    name: Namer
    tick: _Tick | None = None
    chosen: tuple[_Tick, Verdict] | None = None
    guess: Guess | None = None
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
        self,
        model: MotionModel,
        causal: bool,
        flips: Sequence[Flip] = (),
        thinking_aloud: bool = False,
        method: Callable[[MotionModel], Inference] = Dplsa,
    ) -> None:
        self._flips, self._thinking_aloud = flips, thinking_aloud
        self._model, self._causal = model, causal
        self._belief = method(model)
        self._ticks: FixedLag[_Tick, np.ndarray] = FixedLag(0 if causal else _BELIEF_LAG, self._smooth_ticks)
        self._guesses: FixedLag[_Guessed, tuple[np.ndarray, float]] = FixedLag(
            0 if causal else _GUESS_LAG, lambda items: steady([item.guess for item in items])
        )
        self._fits: FixedLag[_Fitted, _Final] = FixedLag(0 if causal else _FIT_LAG, self._smooth_fits)
        self._plant = Footing()
        self._stretch: _Stretch | None = None
        self._seen: deque[bool] = deque()  # For each frame still owed, whether anybody was in it.
        self._ready: deque[Estimate | None] = deque()

    def update(self, time: float, sighting: Sighting | None) -> list[Estimate | None]:
        """The results that are now final; None is a frame with nobody in it. Times must increase."""
        if self._stretch and self._stretch.is_broken_by(time, sighting):
            self._end_stretch()
        self._seen.append(sighting is not None)
        if sighting:
            self._stretch = self._stretch or _Stretch(time, Witness(sighting), Namer(self._model.activities))
            self._observe(self._stretch, sighting)
        return self._release()

    def finish(self) -> list[Estimate | None]:
        self._end_stretch()
        return self._release()

    def _observe(self, stretch: _Stretch, sighting: Sighting) -> None:
        last, ticks = stretch.tick, math.floor((sighting.time - stretch.clock) * RATE + _EARLY)
        if last and ticks < 1:
            if self._causal:
                self._guess(stretch, last, self._smooth_ticks([last])[0], sighting)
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
        self._guess_ticks(stretch, self._ticks.push(sighting.time, stretch.tick))

    def _guess_ticks(self, stretch: _Stretch, released: list[tuple[_Tick, np.ndarray]]) -> None:
        for tick, belief in released:
            for sighting in tick.sightings:
                self._guess(stretch, tick, belief, sighting)

    def _guess(self, stretch: _Stretch, tick: _Tick, belief: np.ndarray, sighting: Sighting) -> None:
        if stretch.chosen is None or stretch.chosen[0] is not tick:
            flips = [flip for flip in self._flips if flip.start <= sighting.time <= flip.end]
            stretch.chosen = (
                tick,
                self._belief.decide(tick.step, belief, tick.evidence, flips, self._thinking_aloud),
            )
        verdict = stretch.chosen[1]
        since = sighting.time - tick.sightings[0].time
        stretch.guess = guess(stretch.guess, verdict.particles, since, sighting, self._model, self._causal)
        if verdict.caution != 1:
            stretch.guess.errors[:] *= verdict.caution
        guessed = _Guessed(stretch.guess, sighting, tick, verdict)
        self._fit(stretch, self._guesses.push(sighting.time, guessed))

    def _fit(self, stretch: _Stretch, released: list[tuple[_Guessed, tuple[np.ndarray, float]]]) -> None:
        for item, (frame, heading) in released:
            last, sighting, verdict = stretch.fitted, item.sighting, item.verdict
            last_fit, last_confidence = (last.fit, last.confidence) if last else (None, None)
            on_treadmill = item.tick.evidence.stationary and abs(frame[SPEED_FRONT]) > _BELT_SPEED
            if on_treadmill or sighting.camera_moves:
                frame[[SPEED_LEFT, SPEED_FRONT]] = 0
            flight = item.tick.evidence.flight
            frame[CLEARANCE] = max(frame[CLEARANCE], flight)
            fit = refine.refine(last_fit, frame, heading, sighting, self._causal, flight)
            signs = (fit.explained, verdict.share, verdict.strangeness)
            confidence = assess(last_confidence, sighting, item.guess, *signs, self._causal)
            on_floor = sighting.whole and not (on_treadmill or sighting.camera_moves)
            stretch.fitted = _Fitted(fit, item, confidence, on_floor)
            self._keep(self._fits.push(sighting.time, stretch.fitted))

    def _end_stretch(self) -> None:
        if self._stretch:
            self._guess_ticks(self._stretch, self._ticks.flush())
            self._fit(self._stretch, self._guesses.flush())
            self._keep(self._fits.flush())
        self._stretch = None

    def _keep(self, released: list[tuple[_Fitted, _Final]]) -> None:
        self._ready += [
            Estimate(
                scene,
                item.guessed.verdict.particles,
                self._model.activities[activity],
                confidence,
                item.guessed.verdict.thoughts,
            )
            if confidence.human
            else None
            for item, (scene, confidence, activity) in released
        ]

    def _release(self) -> list[Estimate | None]:
        results = []
        while self._seen and (self._ready or not self._seen[0]):
            results.append(self._ready.popleft() if self._seen.popleft() else None)
        return results

    def _smooth_ticks(self, ticks: Sequence[_Tick]) -> list[np.ndarray]:
        return self._belief.smooth([tick.step for tick in ticks])

    def _smooth_fits(self, fitted: Sequence[_Fitted]) -> list[_Final]:
        scenes = zip(fitted, refine.smooth([item.fit for item in fitted]), strict=True)
        planted = self._plant(
            [(item.fit.time, scene, item.fit.frame, item.on_floor) for item, scene in scenes]
        )
        activities = [item.guessed.verdict.activity for item in fitted]
        if self._stretch and not self._causal:  # With only the past to ask, every new name would come late.
            activities = self._stretch.name([item.fit.time for item in fitted], activities)
        return list(map(_Final, planted, forewarned([item.confidence for item in fitted]), activities))
