"""The track NPZ: a Track's arrays under their own names."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np

from core.archive import check_version, plain, read_arrays, read_header, reading
from core.body.angles import ANGLES
from core.body.skeleton import JOINTS, PARENTS
from core.errors import InputError
from core.files import open_regular
from tracker_app.exports.take import COLUMNS, STATUSES
from tracker_app.options import Options
from tracker_app.results import Track, TrackedPose

FORMAT = "shadowpose-track"
VERSION = 2


def write_npz(track: Track, file: BinaryIO) -> None:
    np.savez(
        file,
        format=FORMAT,
        version=VERSION,
        joint_names=JOINTS,
        parents=PARENTS,
        angle_names=ANGLES,
        **{name: getattr(track, name) for name in COLUMNS},
    )


def load_track(path: str | os.PathLike[str]) -> Track:
    """A saved track NPZ of any version, or the journal of a recording that was cut short."""
    path = Path(path)
    with reading(path, "track", "Copy it again, or make it with `shadowpose track`."):
        arrays = _read_journal(path) if path.suffix.lower() == ".npy" else read_arrays(path, "track", VERSION)
        if np.all(arrays["version"] == 1):
            absent = np.isnan(arrays["heading"])
            arrays = {
                "person": np.zeros(len(absent), int),
                "space": -absent.astype(int),
                "camera": np.full((len(absent), 3), np.nan),
                **arrays,
            }
        track = Track(*(arrays[name] for name in COLUMNS))
        _check(track)
    return track


def saved_track(given: str, options: Options) -> Track | None:
    """The track, if a command's INPUT names one rather than footage."""
    if Path(given).suffix.lower() not in (".npz", ".npy"):
        return None
    if options != Options():
        raise InputError(f"{given} is tracked already. Leave out the tracking options, or give its video.")
    return load_track(given)


def _read_journal(path: Path) -> Mapping[str, np.ndarray]:
    with open_regular(path) as file:
        (claimed,), record = read_header(file)
        data = file.read()
    if "version" not in (names := record.names or ()) or claimed < 1 or len(data) < record.itemsize:
        raise ValueError("it holds no poses")
    # After a power cut, the count may be ahead of the records.
    records = np.frombuffer(data, record, min(claimed, len(data) // record.itemsize))
    check_version(path, "track", int(records["version"][0]), VERSION)
    return {name: plain(records[name]) for name in names}


def _check(track: Track) -> None:
    example = TrackedPose.absent(0, 0.0, track.latent.shape[1] if track.latent.ndim == 2 else 0)
    for name in COLUMNS:
        array, row = getattr(track, name), np.asarray(getattr(example, name))
        if (array.dtype.kind, array.shape) != (row.dtype.kind, (len(track), *row.shape)):
            raise ValueError(f"{name} has the wrong type or shape")
    if not len(track) or not np.isin(track.status, STATUSES).all():
        raise ValueError("status is empty or unknown")
    later, same = np.diff(track.time) > 1e-12, np.diff(track.time) == 0
    if not (np.abs(track.time) < 1e12).all() or not (later | same & (np.diff(track.person) > 0)).all():
        raise ValueError("its rows are not in order of time and person")
    if not 0 <= track.person.min() <= track.person.max() < 1000:
        raise ValueError("person is out of range")
    for name in ("heading", "joints", "pixels", "sd", "angles", "rotations"):
        finite = (np.abs(getattr(track, name)) < 1e12).reshape(len(track), -1).all(axis=1)
        if not finite[track.status != "absent"].all():
            raise ValueError(f"{name} is not finite")
