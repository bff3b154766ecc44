"""From takes to a model file, for the command line and the window."""

from collections.abc import Sequence
from pathlib import Path

from calibration.recipe import recipe_for
from calibration.training import Progress, train
from core.errors import InputError
from core.files import Replacement, refuse_overwriting, writing
from core.tracking.model_file import write_model


def train_to_file(inputs: Sequence[Path], output: Path, progress: Progress, mocap: Path | None = None) -> str:
    """Returns a report for the user. To cancel, raise an exception in `progress`: no file then changes."""
    recipe = recipe_for(inputs, mocap)
    refuse_overwriting([output], [*inputs, *(excerpt.path for excerpt in recipe.excerpts)])
    if output.suffix.lower() != ".npz":
        raise InputError(f"A model's name must end in .npz, and {output} does not.")
    with Replacement(output) as replacement:
        model = train(recipe, progress)
        with writing(output):
            write_model(model, replacement.file)
        replacement.commit()
    return f"Wrote {output}, which knows: {', '.join(model.activities)}."
