"""The slides' experiments: what a silhouette leaves open about the pose."""

import time
from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

from core.models.ambiguity import Modes
from core.models.mvu import unfold
from core.models.shared import NCCA, SharedGPLVM
from core.vision.descriptors import hog
from studies.people import Performance, draw_silhouettes, draw_skeletons, joints_of, silhouettes
from studies.report import Report, draw_precision
from studies.setting import Setting


def _filmed(poses: np.ndarray, headings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The silhouettes; their HOG; and the joints, flat."""
    masks = silhouettes(poses, headings)
    features = np.array([hog(mask.astype(np.float32)) for mask in masks])
    return masks, features, joints_of(poses, headings).reshape(len(poses), -1)


def _millimetres(guessed: np.ndarray, true: np.ndarray) -> np.ndarray:
    return 1000 * np.linalg.norm((guessed - true).reshape(len(guessed), -1, 3), axis=-1).mean(axis=1)


def _mode_errors(frames: Sequence[Modes], true: np.ndarray) -> tuple[float, float, float]:
    """The mean number of modes, the error of the best supported one, and that of the nearest."""
    errors = [_millimetres(modes.poses, joints) for modes, joints in zip(frames, true, strict=True)]
    count, first, nearest = np.mean([(len(each), each[0], each.min()) for each in errors], axis=0)
    return count, first, nearest


def rotation(setting: Setting) -> Report:
    report, take = Report(), Performance.read(setting.take("35_01"), 4)
    stride = take.poses[np.ptp(joints_of(take.poses)[..., 2], axis=1).argmax()]
    headings = np.linspace(0, 2 * np.pi, setting.size(360, 60), endpoint=False)
    masks, features, joints = _filmed(np.tile(stride, (len(headings), 1)), headings)
    ncca = NCCA(1, n_private=1, n_principal=2).fit(features[::2], joints[::2])
    frames, space = ncca.predict_modes(features[1::2]), ncca.space_
    report.tables["The headings between the learned ones"] = [
        ("Canonical correlation", "Modes", "Best supported, mm", "Nearest, mm", "Published"),
        (ncca.correlations_[0], *_mode_errors(frames, joints[1::2]), "a continuous and a discrete ambiguity"),
    ]

    ticks = np.linspace(-2.2, 2.2, 120)
    for axes, mapping, latents, title in zip(
        report.panels("spaces", 1, 2, (5, 4)),
        (space.appearance, space.pose),
        (space.feature_latents, space.pose_latents),
        ("Silhouette", "Pose"),
        strict=True,
    ):
        draw_precision(axes, mapping, title)
        axes.scatter(*latents.T, c=headings[::2], cmap="hsv", s=6)
        axes.set(xlabel="Shared", ylabel="Private")
    order = np.argsort([modes.latents[0, 0] for modes in frames])
    for (image, curve, poses), frame in zip(
        report.panels("ambiguities", 2, 3), order[[1, len(order) // 2]], strict=True
    ):
        modes = frames[frame]
        draw_silhouettes(image, masks[[2 * frame + 1]], f"Heading {np.degrees(headings[2 * frame + 1]):.0f}")
        curve.plot(ticks, space.log_likelihood(modes.latents[0, :1], ticks[:, None]))
        curve.plot(
            modes.latents[:, 1], space.log_likelihood(modes.latents[0, :1], modes.latents[:, 1:]), "ro"
        )
        curve.set(xlabel="The pose's private axis", ylabel="Log-likelihood")
        draw_skeletons(
            poses, modes.poses[:3].reshape(len(modes.poses[:3]), -1, 3)[..., ::-1], "The modes, from the side"
        )
    return report


def circle(setting: Setting) -> Report:
    laps = [Performance.read(setting.take(f"35_0{n}"), setting.size(3, 12)).poses for n in range(1, 5)]
    films = [_filmed(lap, np.linspace(0, 2 * np.pi, len(lap), endpoint=False)) for lap in laps]
    (_, features, joints), (masks, seen, true) = (
        map(np.vstack, zip(*half, strict=True)) for half in (films[:2], films[2:])
    )
    lengths, report, start = [len(lap) for lap in laps], Report(), time.process_time()
    motion = np.vstack([np.gradient(film[2], axis=0) for film in films[:2]])
    image_gram, pose_gram, motion_gram = unfold(features), unfold(joints), motion @ motion.T
    grams = image_gram, pose_gram / np.trace(pose_gram) + motion_gram / np.trace(motion_gram)
    unfolding = time.process_time() - start

    iterations = setting.iterations // 2
    models = {
        "NCCA, 1 + 2 axes, as published": NCCA(1, n_private=2),
        "NCCA, 3 + 2 axes": NCCA(3, n_private=2),
        "The same, refined": SharedGPLVM(3, n_private=2, max_iter=iterations),
        "Shared GP-LVM, 5 axes": SharedGPLVM(5, n_private=0, max_iter=iterations),
    }
    rows: list = [
        ("Model", "Modes", "Best supported", "Nearest mode", "Chosen over time", "Fit, s", "ms an image")
    ]
    for name, model in models.items():
        start = time.process_time()
        model.fit(features, joints, grams=grams, lengths=lengths[:2])
        fitted, frames = time.process_time(), model.predict_modes(seen)
        costs = fitted - start, 1000 * (time.process_time() - fitted) / len(seen)
        chosen = np.vstack([model.predict_sequence(lap) for lap in np.split(seen, [lengths[2]])])
        rows.append((name, *_mode_errors(frames, true), _millimetres(chosen, true).mean(), *costs))
    neighbour = KNeighborsRegressor(1).fit(features, joints).predict(seen)
    rows.append(("Nearest neighbour", 1, _millimetres(neighbour, true).mean(), "", "", "", ""))
    report.tables["Mean joint error on two new laps, in mm"] = rows

    published, enough = (
        next(iter(models.values())),
        NCCA(1, n_private=0.95).fit(features, joints, grams=grams),
    )
    report.tables["Variance, with one shared axis"] = [
        ("View", "Shared, %", "Published", "With two private axes, %", "Private axes for 95 %", "Published"),
        *(
            (view, 100 * shares[0], claim, 100 * shares.sum(), count, 2)
            for view, shares, claim, count in zip(
                ("Image", "Pose"),
                published.explained_variance_ratio_,
                (9, 18),
                enough.n_private_,
                strict=True,
            )
        ),
    ]
    report.notes.append(
        f"The two MVU kernels of {len(features)} frames took {unfolding:.1f} s. "
        "Published: 10 minutes in all, and seconds an image."
    )

    shown = np.linspace(0, lengths[2], 6, endpoint=False).astype(int)
    for (image, likelihood, pose), frame, modes in zip(
        report.panels("ambiguities", 3, 6, (2.6, 2.6)).T,
        shown,
        published.predict_modes(seen[shown]),
        strict=True,
    ):
        draw_silhouettes(image, masks[[frame]], f"Frame {frame}")
        likelihood.pcolormesh(*published.space_.likelihood_map(modes.latents[0]), cmap="gray")
        likelihood.scatter(*modes.latents[:, 1:].T, s=10 + 80 * modes.weights, c="r")
        nearest = modes.poses[_millimetres(modes.poses, true[frame]).argmin()]
        draw_skeletons(pose, np.reshape([true[frame], nearest], (2, -1, 3)), "Truth, and nearest mode")
    return report
