"""From takes to a model file, for the command line and the window."""

from collections.abc import Sequence
from pathlib import Path

from calibration.assessment import assess
from calibration.recipe import recipe_for
from calibration.training import Progress, train
from core.errors import InputError
from core.files import Replacement, refuse_overwriting, writing
from core.tracking.model_file import write_model
from tracker_app.options import load_model


def train_to_file(
    inputs: Sequence[Path],
    output: Path,
    progress: Progress,
    mocap: Path | None = None,
    mapping: Path | None = None,
    extend: bool = False,
    base: Path | None = None,
) -> str:
    """With `extend`, the model keeps all that `base` or the shipped one knows. Returns a report for the user.

    To cancel, raise an exception in `progress`: no file then changes.
    """
    if base and not extend:
        raise InputError("--model names the model that --extend adds to. Add --extend, or leave it out.")
    recipe = recipe_for(inputs, mocap, mapping)
    refuse_overwriting(
        [output],
        [*inputs, *filter(None, (mapping, base)), *(e.path for e in (*recipe.excerpts, *recipe.held_out))],
    )
    if output.suffix.lower() != ".npz":
        raise InputError(f"A model's name must end in .npz, and {output} does not.")
    with Replacement(output) as replacement:
        known = None if recipe.network_steps else load_model(base)
        model, trial, tests, held_out = train(recipe, known, extend, progress)
        assessment = assess(trial, tests, held_out, lambda done: progress("Testing", done))
        with writing(output):
            write_model(model, replacement.file)
        replacement.commit()
    return f"{assessment}\nWrote {output}, which knows: {', '.join(model.activities)}."
