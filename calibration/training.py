"""From a recipe to a motion model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from calibration.appearance import Studio
from calibration.drills import ARM_ACTIVITIES, drills
from calibration.examples import Repertoire
from calibration.labelling import Labelled, labelled, resting_pose, unsagged
from calibration.links import joined, linked
from calibration.network_training import train_network
from calibration.noise import NoiseSums
from calibration.recipe import Excerpt, Recipe
from calibration.spaces import ITERATIONS, learn_space
from calibration.states import build_states
from core.body.motion import RATE
from core.errors import InputError
from core.tracking.model_file import MOST_SPACES, MOST_STATES
from core.tracking.motion_model import MotionModel
from core.tracking.network import Network
from core.vision.descriptors import LEARNED

LONGEST = 900  # Seconds of motion in one recipe.
_LATENT_AXES = 8
_FRAMES_PER_STATE, _FEWEST_STATES = 6, 600
_HELD_OUT = 0.2  # Of each take, where a recipe holds out none.
_SHORTEST = 12  # Frames.

Progress = Callable[[str, float], None]  # The stage, and how much of it is done.
Families = Mapping[str, list[Labelled]]  # The takes of each latent space.


class Trained(NamedTuple):
    """`trial` is the model, or one like it, to be tested on `tests`. It never learned them if `held_out`."""

    model: MotionModel
    trial: MotionModel
    tests: list[Labelled]
    held_out: bool


def train(
    recipe: Recipe, known: MotionModel | None, extend: bool, progress: Progress, descriptor: int = LEARNED
) -> Trained:
    """The model, and what it takes to see how it does on motion that it has not learned.

    It sees with the network of the `known` model unless the recipe trains one, and with `extend` it keeps all
    that `known` knows.
    """
    if extend and recipe.network_steps:
        raise InputError("A recipe with `network_steps` makes a whole new model. Leave out that or --extend.")
    takes, held_out = _read(recipe, recipe.excerpts, progress), _read(recipe, recipe.held_out, progress)
    families = families_of(recipe, takes)
    if recipe.network_steps:
        repertoire = repertoire_of(families, mirrored=True, free_arms=True)
        network = train_network(
            repertoire, recipe.network_steps, lambda done: progress("Training the network", done)
        )
    else:
        assert known is not None
        network = known.senses.network
    base = known if extend else None
    model = trial = learn(recipe, families, network, base, progress, descriptor)
    if not held_out:
        heads, held_out = _split(takes)

        def rehearsing(stage: str, done: float) -> None:
            progress(f"{stage}, less what is held out", done)

        trial = (
            learn(recipe, families_of(recipe, heads), network, base, rehearsing, descriptor)
            if held_out
            else model
        )
    return Trained(model, trial, held_out or takes, bool(held_out))


def families_of(recipe: Recipe, takes: Sequence[Labelled]) -> Families:
    def home(activity: str) -> str:
        return next(
            (name for name, own in recipe.spaces.items() if activity in own), recipe.excerpts[0].activity
        )

    families: dict[str, list[Labelled]] = {}
    for excerpt, take in zip(recipe.excerpts, takes, strict=True):
        families.setdefault(home(excerpt.activity), []).append(take)
    for activity, drill in drills(resting_pose(list(takes))) if recipe.network_steps else ():
        families.setdefault(home(activity), []).append(drill)
    return families


def repertoire_of(families: Families, mirrored: bool, free_arms: bool) -> Repertoire:
    takes = [take for family in families.values() for take in family]
    motions = [motion for motion, _ in takes] + [motion.mirrored() for motion, _ in takes if mirrored]
    names = np.tile(np.concatenate([activities for _, activities in takes]), 1 + mirrored)
    gesturing = np.isin(names, ARM_ACTIVITIES) | (not free_arms)
    return Repertoire(motions, np.unique(names, return_inverse=True)[1], gesturing, resting_pose(takes))


def learn(
    recipe: Recipe,
    families: Families,
    network: Network,
    base: MotionModel | None,
    progress: Progress,
    descriptor: int = LEARNED,
) -> MotionModel:
    """Learn the takes and their mirror images, beside all that `base` knows."""
    repertoire = repertoire_of(families, mirrored=False, free_arms=bool(recipe.network_steps))
    studio, noise = Studio(repertoire, network, base.senses.descriptor if base else descriptor), NoiseSums()
    senses = base.senses if base else studio.senses()
    spaces, chains, names = (
        (list(base.spaces), [base.states], list(base.activities)) if base else ([], [], [])
    )
    start = 0
    for name, takes in families.items():
        motions = [motion for motion, _ in takes]
        labels = np.tile(np.concatenate([activities for _, activities in takes]), 2)
        names += sorted(set(labels.tolist()) - set(names))
        features, same_body = studio.features(
            senses,
            start,
            [len(motion) for motion in motions],
            partial(progress, f"Rendering {name}"),
        )
        motions += [motion.mirrored() for motion in motions]
        space = learn_space(
            name,
            motions,
            [bodies.mean(axis=0) for bodies in features],
            base.latent_axes if base else _LATENT_AXES,
            _counting(partial(progress, f"Learning the latent space of {name}")),
        )
        if not recipe.network_steps:
            space = replace(space, trust=studio.trust(np.arange(start, start + len(labels) // 2)))
        n_states = max(len(labels) // _FRAMES_PER_STATE, min(len(labels) // 2, _FEWEST_STATES))
        activities = np.array([names.index(label) for label in labels])
        states, cells = build_states(
            space.embedding, motions, activities, n_states, np.isin(names, recipe.rare)
        )
        noise.add(space, states, cells, features, same_body)
        spaces.append(space)
        chains.append(states)
        start += len(labels) // 2
    if len(spaces) > MOST_SPACES or sum(len(chain.prior) for chain in chains) > MOST_STATES:
        raise InputError("The model would be too large to load. Train the new motion as a model of its own.")
    credit = " ".join(dict.fromkeys(filter(None, (base.credit if base else "", recipe.credit))))
    model = MotionModel(
        credit,
        tuple(names),
        senses,
        base.noise if base else noise.covariances(),
        tuple(spaces),
        joined(chains),
    )
    return linked(model, first_new=len(base.spaces) if base else 0)


def _counting(report: Callable[[float], None]) -> Callable[[], None]:
    steps = count(1)
    return lambda: report(next(steps) / ITERATIONS)


def _read(recipe: Recipe, excerpts: Sequence[Excerpt], progress: Progress) -> list[Labelled]:
    find_standing, takes = any(excerpt.activity == "stand" for excerpt in recipe.excerpts), []
    for excerpt in excerpts:
        motion = excerpt.load()
        motion = unsagged(motion, np.radians(recipe.knee_sag)) if recipe.knee_sag else motion
        takes.append(labelled(motion, excerpt.activity, find_standing))
        progress("Reading takes", len(takes) / len(excerpts))
        if sum(len(motion) for motion, _ in takes) > LONGEST * RATE:
            raise InputError(f"One model holds {LONGEST} s of motion at most. Pick stretches with a recipe.")
    return takes


def _split(takes: Sequence[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """Each take but its end, and those ends that are long enough to track."""
    heads, tails = [], []
    for motion, activities in takes:
        cut = round((1 - _HELD_OUT) * len(motion))
        cut = cut if len(motion) - cut >= _SHORTEST else len(motion)
        heads.append(Labelled(motion[:cut], activities[:cut]))
        tails += [Labelled(motion[cut:], activities[cut:])] * (cut < len(motion))
    return heads, tails
