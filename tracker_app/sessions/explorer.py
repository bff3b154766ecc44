"""The model by itself: a point that the user holds, or that the learned dynamics carry on."""

import math
from collections import deque
from dataclasses import replace
from time import perf_counter

import cv2
import numpy as np

from core.body.angles import joint_angles
from core.body.kinematics import turn_about_y
from core.body.motion import CLEARANCE, POSE, RATE, SPEED_FRONT, SPEED_LEFT
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel
from tracker_app.results import Insight, TrackedPose
from tracker_app.sessions.job import Job
from tracker_app.sessions.puppet import LENS, puppet
from tracker_app.sessions.session import NOTHING, TRAIL_SECONDS, Moment, Notice, Session, rolling_span

_INKS = np.linspace((24, 19, 17), (238, 234, 232), 256).astype(np.uint8)[:, None]
_EASE = 0.55  # The share of the way to the next cell that one frame goes, so that the steps do not show.
_STRANGE = 0.5  # The share of the prior's variance beyond which the model is guessing.


class Explorer(Session):
    """`view` is the heading in degrees."""

    title = "Exploring the model"

    def __init__(self, model: MotionModel, view: float = 60.0) -> None:
        self.model, self.view, self.playing = model, view, True
        states = model.states
        pace = np.hypot(*states.travel.T)
        walking = np.abs(pace - 1.5) < 0.1
        self._state = int(np.argmax(states.prior * walking + 1e-3 * states.prior))
        self.space, self.latent = int(states.spaces[self._state]), states.latents[self._state]
        self._aim, self._frame = self.latent, self._predict()
        self._rng = np.random.default_rng(0)
        self._trail: deque[TrackedPose] = deque(maxlen=round(TRAIL_SECONDS * RATE))
        self._place, self._count, self._clock = np.zeros(3), 0, perf_counter()
        self._moment, self._shown = NOTHING, (self._frame, math.nan)
        self._loading = Job(lambda _: self._pose(), "Getting ready")  # The first use of a kernel is slow.

    def hold(self, space: int, latent: np.ndarray) -> None:
        states = self.model.states
        distances = ((states.latents - latent) ** 2).sum(axis=1)
        self._state = int(np.where(states.spaces == space, distances, np.inf).argmin())
        self.playing, self.space, self.latent, self._aim = False, space, latent, latent
        self._frame = self._predict()
        self._trail.clear()

    def release(self) -> None:
        self.playing = True

    def toggle(self) -> None:
        self.playing = not self.playing

    def moment(self) -> Moment:
        if self._loading.running or self._loading.error:
            return NOTHING
        if self.playing and (now := perf_counter()) - self._clock >= 1 / RATE:
            self._clock = max(self._clock + 1 / RATE, now - 0.5 / RATE)
            self._step()
        if self._frame is not self._shown[0] or self.view != self._shown[1]:
            self._shown = self._frame, self.view
            pose, silhouette = self._pose()
            if self._trail and self._trail[-1].frame == pose.frame:
                self._trail.pop()
            self._trail.append(pose)
            trail, size = tuple(self._trail), (LENS.width, LENS.height)
            image = cv2.applyColorMap(silhouette, _INKS)
            self._moment = Moment(image, size, (pose,), trail, trail, rolling_span(pose.time))
        return self._moment

    def notice(self) -> Notice:
        if self._loading.error:
            return Notice(self._loading.error, "error")
        if self._loading.running:
            return Notice(self._loading.stage, "busy")
        return Notice(
            "This is the silhouette that the model expects. "
            "Drag in the latent space to pose it; let go, and the learned dynamics play on."
        )

    def close(self) -> None:
        self._loading.close()

    def _predict(self) -> np.ndarray:
        return self.model.spaces[self.space].motion.predict(self.latent[None])[0]

    def _step(self) -> None:
        states = self.model.states
        chances = states.chances[self._state].astype(float)
        self._state = int(self._rng.choice(states.successors[self._state], p=chances / chances.sum()))
        cell, space = states.latents[self._state], int(states.spaces[self._state])
        if space != self.space:
            self.space, self.latent, self._aim = space, cell, cell
        self._aim = self._aim + _EASE * (cell - self._aim)
        self.latent = self.latent + _EASE * (self._aim - self.latent)
        self._frame = self._frame + _EASE * (self._predict() - self._frame)
        velocity = np.array([self._frame[SPEED_LEFT], 0, self._frame[SPEED_FRONT]])
        self._place = self._place + turn_about_y(velocity, math.radians(self.view)) / RATE
        self._count += 1

    def _pose(self) -> tuple[TrackedPose, np.ndarray]:
        model, heading = self.model, math.radians(self.view)
        joints, frames, silhouette = puppet(self._frame[POSE], heading, max(self._frame[CLEARANCE], 0))
        motion, activity = model.spaces[self.space].motion, model.states.activities[self._state]
        guessing = (
            motion.variance(self.latent[None])[0] - motion.kernel.noise > _STRANGE * motion.kernel.variance
        )
        views = np.eye(N_VIEWS)[round(heading / VIEW_STEP) % N_VIEWS]
        pose = replace(
            TrackedPose.absent(self._count, self._count / RATE, model.latent_axes),
            status="unsure" if guessing else "tracking",
            activity=model.activities[activity],
            heading=self.view % 360,
            joints=joints + self._place,
            sd=np.zeros(len(joints)),
            angles=joint_angles(frames),
            latent=self.latent,
            space=self.space,
            insight=Insight(
                self.latent[None][:0], np.empty(0), views, np.eye(len(model.activities))[activity], []
            ),
        )
        return pose, silhouette
