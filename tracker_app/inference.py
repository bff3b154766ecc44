"""Finding the method that the user asked for, in a model or beside the shipped one."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from core.archive import check_version, read_arrays, reading
from core.errors import InputError
from core.methods import DEFAULT_METHOD, OTHER_METHODS
from core.methods.stored import SHIPPED_METHODS, VERSION, Arrays, checked, fingerprint, under
from core.tracking.evidence import Evidence
from core.tracking.inference import Dplsa, Inference
from core.tracking.motion_model import MotionModel

if TYPE_CHECKING:
    from core.methods.slides import Landscape


def methods_of(model: MotionModel) -> tuple[str, ...]:
    """The methods by which a model can track."""
    stored = _stored(model)
    return (DEFAULT_METHOD, *(method for method in OTHER_METHODS if under(f"{method}.", stored)))


def inference_for(model: MotionModel, method: str) -> Callable[[MotionModel], Inference]:
    if method == DEFAULT_METHOD:
        return Dplsa
    from core.methods.slides import Ncca
    from core.methods.thesis import Gpmkdr, Mnds

    return partial({"mnds": Mnds, "gpmkdr": Gpmkdr, "ncca": Ncca}[method], _arrays(model, method))


@lru_cache(maxsize=2)
def landscapes_of(model: MotionModel) -> "Callable[[Evidence], Landscape] | None":
    """What the ambiguity view shows of a frame, if the model has NCCA. It is set up at the first call."""
    if "ncca" not in methods_of(model):
        return None
    from core.methods.slides import Ncca

    ncca = cache(lambda: Ncca(_arrays(model, "ncca"), model))
    return lambda evidence: ncca().landscape(evidence)


def _arrays(model: MotionModel, method: str) -> Arrays:
    cure = f"Add it with `shadowpose train --model MODEL --method {method} -o NEW.npz`."
    stored = _stored(model)
    if not (arrays := under(f"{method}.", stored)):
        raise InputError(f"This model has not learned the method {method}. {cure}")
    with reading(name := Path(method), "method", cure):
        check_version(name, "method", int(arrays.pop("version")), VERSION)
        return checked(method, arrays, model)


@lru_cache(maxsize=2)
def _stored(model: MotionModel) -> Arrays:
    """The shipped model's are in a file of their own, so that the default method starts no slower."""
    with reading(SHIPPED_METHODS, "set of methods", "Install Shadowpose again."):
        shipped = read_arrays(SHIPPED_METHODS, "methods", VERSION)
        return {**(shipped if shipped["fingerprint"] == fingerprint(model) else {}), **model.methods}
