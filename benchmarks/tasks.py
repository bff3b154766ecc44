"""What is timed. Inputs are named as in benchmarks.inputs."""

from typing import NamedTuple

from core.methods import OTHER_METHODS

INTERFACES = ("command", "python", "window")


class Task(NamedTuple):
    """`job` is track, stream, convert, gait, train, floor, lens, batch or help. `options` are `track`'s."""

    name: str
    job: str
    input: str
    suffix: str = ".csv"
    options: dict = {}  # noqa: RUF012
    interfaces: tuple[str, ...] = INTERFACES


_USUAL, _HOUR = "1280x720-20s.mp4", "hour.npz"
_TABLES = (".csv", ".npz", ".bvh", ".glb", ".trc", ".mot")
_NO_PYTHON, _COMMAND = ("command", "window"), ("command",)

PARTS = {
    "sizes": [
        Task("180 x 144, 2 s", "track", "180x144-2s.mp4"),
        Task("720p, 2 s", "track", "1280x720-2s.mp4"),
        Task("480p, 20 s", "track", "854x480-20s.mp4"),
        Task("720p, 20 s", "track", _USUAL),
        Task("1080p, 20 s", "track", "1920x1080-20s.mp4"),
        Task("4K, 10 s", "track", "3840x2160-10s.mp4"),
        Task("`--help`", "help", "", interfaces=_COMMAND),
    ],
    "inputs": [
        Task("720p, 20 s, causal", "track", _USUAL, options={"causal": True}),
        Task("720p, 20 s, by the network", "track", _USUAL, options={"silhouettes": "network"}),
        Task("720p JPEG images, 10 s", "track", "images"),
        Task("360p masks, 20 s", "track", "masks.mp4", options={"masks": True}),
        Task("Five people, 720p, 20 s", "track", "crowd.mp4", options={"people": 5}),
        Task("720p30 stream", "stream", "stream.mp4"),
        Task("Batch of eight, 720p, 20 s each", "batch", _USUAL, options={"jobs": 2}, interfaces=_COMMAND),
    ],
    "methods": [
        Task(f"720p, 20 s, by {name}", "track", _USUAL, options={"method": name}) for name in OTHER_METHODS
    ],
    "outputs": [
        *(Task(f"720p, 20 s, to {suffix}", "track", _USUAL, suffix) for suffix in (*_TABLES[1:], ".mp4")),
        Task("4K, 10 s, to .mp4", "track", "3840x2160-10s.mp4", ".mp4"),
        Task("Gait report of 720p, 20 s", "gait", _USUAL, ".html"),
        *(Task(f"An hour of poses to {suffix}", "convert", _HOUR, suffix) for suffix in _TABLES),
        Task("Gait report of an hour of poses", "gait", _HOUR, ".html"),
    ],
    "fitting": [
        Task("Training on 10 s of motion", "train", "walk-10s.bvh", ".npz", interfaces=_NO_PYTHON),
        Task("Training on 60 s of motion", "train", "walk-60s.bvh", ".npz", interfaces=_NO_PYTHON),
        Task("Calibrating the floor", "floor", "crossing.mp4", ".toml", interfaces=_NO_PYTHON),
        Task("Calibrating the lens", "lens", "board.mp4", ".toml", interfaces=_NO_PYTHON),
    ],
    "long": [Task("720p, 6 minutes", "track", "1280x720-360s.mp4")],
    "hour": [Task("720p, an hour", "track", "1280x720-3600s.mp4")],
}
