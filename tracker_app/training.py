"""From takes to a model file, for the command line and the window."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from calibration.assessment import assess
from calibration.methods import learn_methods
from calibration.recipe import recipe_for
from calibration.training import Progress, Trained, train
from core.errors import InputError
from core.files import Replacement, refuse_overwriting, writing
from core.methods import DEFAULT_METHOD, METHODS, OTHER_METHODS
from core.tracking.model_file import write_model
from core.tracking.motion_model import MotionModel
from core.vision.descriptors import DESCRIPTORS, LEARNED
from tracker_app.choices import check_choice
from tracker_app.inference import inference_for, methods_of
from tracker_app.options import load_model


def train_to_file(
    inputs: Sequence[Path],
    output: Path,
    progress: Progress,
    mocap: Path | None = None,
    mapping: Path | None = None,
    extend: bool = False,
    base: Path | None = None,
    methods: Sequence[str] = (),
    features: str | None = None,
) -> str:
    """With `extend`, the model keeps all that `base` or the shipped one knows. Returns a report for the user.

    It learns the `methods` beside the default one. With no inputs, it is `base` with those added.
    To cancel, raise an exception in `progress`: no file then changes.
    """
    for method in methods:
        check_choice("method", method, METHODS)
    descriptor = LEARNED if features is None else check_choice("features", features, DESCRIPTORS)
    others = [method for method in OTHER_METHODS if method in methods]
    if not inputs and not (base and others):
        raise InputError("Give the takes to learn. Or give --model and another --method, to add that to it.")
    if inputs and base and not extend:
        raise InputError("--model names the model that --extend adds to. Add --extend, or leave it out.")
    recipe = recipe_for(inputs, mocap, mapping) if inputs else None
    takes = [excerpt.path for excerpt in (*recipe.excerpts, *recipe.held_out)] if recipe else []
    refuse_overwriting([output], [*inputs, *filter(None, (mapping, base)), *takes])
    if output.suffix.lower() != ".npz":
        raise InputError(f"A model's name must end in .npz, and {output} does not.")
    with Replacement(output) as replacement:
        known = None if recipe and recipe.network_steps else load_model(base)
        if known and (extend or not recipe) and features and descriptor != known.senses.descriptor:
            raise InputError("A model that is added to keeps its features. Leave out --features.")
        if recipe:
            trained = train(recipe, known, extend, progress, descriptor)
            model = _with_methods(trained.model, others, progress)
            reports = _assessed(trained, model, others, progress)
        else:
            assert known is not None
            model, reports = _with_methods(known, others, progress), []
        with writing(output):
            write_model(model, replacement.file)
        replacement.commit()
    wrote = f"Wrote {output}, which knows: {', '.join(model.activities)}."
    return "\n".join([*reports, wrote, f"It tracks by: {', '.join(methods_of(model))}."])


def _with_methods(model: MotionModel, methods: Sequence[str], progress: Progress) -> MotionModel:
    learned = learn_methods(model, methods, progress) if methods else {}
    return replace(model, methods={**model.methods, **learned})


def _assessed(trained: Trained, model: MotionModel, others: Sequence[str], progress: Progress) -> list[str]:
    """A table for each method. `model` is the trained one with the other methods."""

    def rehearsing(stage: str, done: float) -> None:
        progress(f"{stage}, less what is held out", done)

    def table(method: str) -> str:
        def testing(done: float) -> None:
            progress(f"Testing {method}", done)

        found = assess(trial, trained.tests, trained.held_out, testing, inference_for(trial, method))
        return f"{method}. {found}" if others else str(found)

    trial = model if trained.trial is trained.model else _with_methods(trained.trial, others, rehearsing)
    return [table(method) for method in (DEFAULT_METHOD, *others)]
