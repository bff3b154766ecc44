"""The files of one export, which appear together or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from core.errors import InputError
from core.files import Replacement, commit_together, refuse_overwriting, writing
from tracker_app.exports.arrays import write_npz
from tracker_app.exports.csv_table import CsvWriter
from tracker_app.exports.take import Collector
from tracker_app.exports.video import OverlayWriter
from tracker_app.exports.writer import Writer
from tracker_app.options import PathLike
from tracker_app.results import Track, TrackedPose
from tracker_app.sources.frame import Frame

FORMATS = {
    ".csv": "Table",
    ".npz": "NumPy arrays, which Shadowpose opens again",
    ".bvh": "BVH animation, for Blender",
    ".glb": "glTF animation, for web viewers and game engines",
    ".trc": "OpenSim markers",
    ".mot": "OpenSim joint angles",
    ".mp4": "Video with the skeleton drawn over it",
}
_STREAMED: dict[str, type[Writer]] = {".csv": CsvWriter, ".mp4": OverlayWriter}


class Outputs:
    """Entering it refuses any path that cannot be written. No file changes before `commit`."""

    def __init__(self, paths: Sequence[Path], inputs: Iterable[Path]) -> None:
        self._paths, self._inputs = list(dict.fromkeys(paths)), list(inputs)
        self._files: list[Replacement] = []
        self._writers: dict[Replacement, Writer] = {}
        self._empty = True
        for path in paths:
            if path.suffix.lower() not in FORMATS:
                raise InputError(
                    f"Cannot tell which format {path} should be. End it in one of {', '.join(FORMATS)}."
                )

    def __enter__(self) -> Self:
        with ExitStack() as self._stack:
            for file in map(self._open, self._paths):
                if kind := _STREAMED.get(file.path.suffix.lower()):
                    self._writers[file] = self._stack.enter_context(_finishing(kind(file.file)))
            self._stack = self._stack.pop_all()
        self._collector = Collector() if len(self._writers) < len(self._files) else None
        self.needs_frames = any(writer.needs_frames for writer in self._writers.values())
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add(self, pose: TrackedPose, frame: Frame | None) -> None:
        self._empty = False
        if self._collector:
            self._collector.add(pose)
        for file, writer in self._writers.items():
            with writing(file.path):
                writer.add(pose, frame)

    def commit(self, keep_existing: bool = False) -> list[Path]:
        """Returns where the files went."""
        if self._empty:
            raise InputError("There are no frames to write. Choose a longer stretch.")
        track = self._collector.finish() if self._collector else None
        for file in list(self._files):
            with writing(file.path):
                if file in self._writers:
                    self._writers[file].finish()
                else:
                    assert track is not None
                    self._write_whole(track, file)
        return commit_together(self._files, keep_existing)

    def _open(self, path: Path) -> Replacement:
        refuse_overwriting([path], self._inputs)
        self._files.append(self._stack.enter_context(Replacement(path)))
        return self._files[-1]

    def _write_whole(self, track: Track, file: Replacement) -> None:
        suffix = file.path.suffix.lower()
        if suffix == ".npz":
            write_npz(track, file.file)
            return
        # These need SciPy, which is slow to import.
        from tracker_app.exports import animation, bvh, gltf, opensim

        people = animation.animations(track)
        if suffix == ".glb":
            gltf.write_glb(people, file.file)
            return
        write = {".bvh": bvh.write_bvh, ".trc": opensim.write_trc, ".mot": opensim.write_mot}[suffix]
        write(next(people), file.file)
        for other in people:
            write(other, self._open(file.path.with_stem(f"{file.path.stem}-person{other.person}")).file)


def as_paths(outputs: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(outputs)] if isinstance(outputs, str | os.PathLike) else [Path(path) for path in outputs]


@contextmanager
def _finishing(writer: Writer) -> Iterator[Writer]:
    try:
        yield writer
    finally:
        with suppress(Exception):  # It has finished already, unless there is another failure to report.
            writer.finish()
