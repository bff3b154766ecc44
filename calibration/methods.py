"""Learning the other methods. They need no takes, as a model can regenerate its motions.

`python -m calibration.methods` makes the shipped model's anew.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from assets import SHIPPED_MODEL
from calibration.lessons import Lessons, Pairs
from calibration.states import frames_away
from calibration.training import Progress
from core.files import Replacement
from core.methods import OTHER_METHODS
from core.methods.points import N_EVEN, POINT_SIZE, TWIN, encode
from core.methods.stored import SHIPPED_METHODS, VERSION, Arrays, fingerprint, packed
from core.models.dynamics import AR
from core.models.gp import condition, fit_gp
from core.models.gplvm import MNDS
from core.models.inference import nearest
from core.models.kdr import GPMKDR
from core.models.kernels import RBF
from core.models.shared import NCCA
from core.tracking.model_file import read_model
from core.tracking.motion_model import MotionModel

_ROWS_PER_CENTRE = 32
_FEWEST_CENTRES = 250
_SPECTRAL_ROWS = 3000  # The eigenproblems see this many examples, and the GPs after them see all.
_MNDS_AXES, _MNDS_CENTRES, _MNDS_ITERATIONS = 8, 160, 50
_PIECES, _PIECE = 150, 30  # Of motion, and frames in each.
_CENTRAL_AXES, _EIGENVECTORS = 24, 100
_SHARED_AXES, _PRIVATE_AXES, _PRINCIPAL_AXES = 12, 3, 40
# The kernel of greatest likelihood is so smooth that all modes merge in one, midway between front and back.
_PRIVATE_SCALE, _MODE_KERNEL = 3.0, RBF(variance=0.1, lengthscale=2.5, noise=0.02)


def learn_methods(model: MotionModel, methods: Sequence[str], progress: Progress) -> Arrays:
    """What MotionModel.methods holds of them."""
    progress("Rendering for the other methods", 0)
    lessons, framings = Lessons(model), len(model.senses.projection)
    examples = [lessons.pairs(framing) for framing in range(framings)]
    progress("Rendering for the other methods", 1)
    arrays: Arrays = {}
    for method in methods:
        progress(f"Learning {method}", 0)
        own, usual = lessons.basis | (_dynamic_system(lessons) if method == "mnds" else {}), []
        for framing, pairs in enumerate(examples):
            part = _LEARNERS[method](pairs, max(len(pairs.inputs) // _ROWS_PER_CENTRE, _FEWEST_CENTRES))
            distances = nearest(pairs.inputs[-1000:], part["first.centres"], 1)[1]
            usual.append(np.median(distances[distances > 1e-6]))
            own |= {f"{framing}.{name}": array for name, array in part.items()}
            progress(f"Learning {method}", (framing + 1) / framings)
        arrays |= {f"{method}.{name}": np.asarray(own[name], np.float32) for name in own}
        arrays |= {f"{method}.usual": np.array(usual), f"{method}.version": np.array(VERSION)}
    return arrays


def _dynamic_system(lessons: Lessons) -> Arrays:
    """An MNDS of poses alone (Algorithm 1), from pieces of the motions."""
    count = min(_PIECES, 1 + 2 * len(lessons.frames) // _PIECE)
    middles = np.random.default_rng(0).choice(len(lessons.frames), count, p=lessons.chances)
    firsts, lasts = (frames_away(lessons.lengths, way * _PIECE // 2)[middles] for way in (-1, 1))
    rows = np.concatenate([np.arange(first, last + 1) for first, last in zip(firsts, lasts, strict=True)])
    mnds = MNDS(_MNDS_AXES, n_inducing=min(_MNDS_CENTRES, len(set(rows)) // 4), max_iter=_MNDS_ITERATIONS)
    system = mnds.fit(lessons.scores[rows], lengths=(lasts + 1 - firsts).tolist()).system_
    dynamics = system.dynamics
    assert isinstance(dynamics, AR)
    own = {"transition": dynamics.transition, "noise": np.array(dynamics.noise), "states": system.states}
    return own | packed("pose", system.pose)


def _regression(pairs: Pairs, centres: int) -> Arrays:
    """The rest of Algorithm 2."""
    return packed("first", fit_gp(pairs.inputs, encode(pairs.points), centres))


def _central_subspace(pairs: Pairs, centres: int) -> Arrays:
    """Algorithm 5, for the part of the code that twins share."""
    codes, inputs = encode(pairs.points), pairs.inputs[:_SPECTRAL_ROWS]
    targets = np.delete(codes[:_SPECTRAL_ROWS], slice(N_EVEN, POINT_SIZE), axis=1)
    kdr = GPMKDR(_CENTRAL_AXES, n_eigenvectors=_EIGENVECTORS, n_inducing=centres, regressor="linear")
    try:
        kdr.fit(inputs, targets)
    except ValueError:  # Motions that look nothing alike leave the graph in pieces, but never this one.
        kdr.set_params(n_neighbors=len(inputs) // 2).fit(inputs, targets)
    pose = fit_gp(kdr.transform(pairs.inputs), codes, centres // 2)
    return packed("first", kdr.extension_) | packed("pose", pose)


def _shared_space(pairs: Pairs, centres: int) -> Arrays:
    inputs, points = (values[:_SPECTRAL_ROWS] for values in pairs)
    ncca = NCCA(_SHARED_AXES, n_private=(2, _PRIVATE_AXES), n_principal=_PRINCIPAL_AXES, n_inducing=100)
    space = ncca.fit(inputs, points).space_
    embed = fit_gp(points, space.pose_latents, centres // 2).predict
    shared, private = np.hsplit(embed(pairs.points), [_SHARED_AXES])
    # The ambiguity view shows the first two private axes, so those are the ones that tell twins apart.
    apart = (embed(points) - embed(points * TWIN))[:, _SHARED_AXES:].var(axis=0)
    latents, known = np.hstack([shared, _PRIVATE_SCALE * private[:, np.argsort(-apart)]]), slice(4 * centres)
    return {
        "features": pairs.inputs[known],
        "latents": latents[known],
        **packed("first", fit_gp(pairs.inputs, shared, centres)),
        **packed("pose", condition(latents, pairs.points, _MODE_KERNEL, latents[: centres // 2])),
        **packed("appearance", space.appearance),
    }


_LEARNERS = {"mnds": _regression, "gpmkdr": _central_subspace, "ncca": _shared_space}

if __name__ == "__main__":
    shipped = read_model(SHIPPED_MODEL)
    with Replacement(SHIPPED_METHODS) as replacement:
        learned = learn_methods(shipped, OTHER_METHODS, lambda stage, done: None)
        arrays: dict[str, Any] = {
            "format": "shadowpose-methods",
            "version": VERSION,
            "fingerprint": fingerprint(shipped),
        }
        arrays |= learned
        np.savez(replacement.file, **arrays)
        replacement.commit()
