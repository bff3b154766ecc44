"""A report as one self-contained page, or as JSON."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from core.errors import InputError
from core.files import Replacement, commit_together, refuse_overwriting, writing
from tracker_app.exports.outputs import as_paths
from tracker_app.gait import charts
from tracker_app.gait.report import Report, exercise_rows, title, walk_rows
from tracker_app.options import PathLike


def _page(report: Report) -> str:
    templates = Environment(
        loader=PackageLoader("tracker_app.gait", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (
        charts.cycle_chart,
        charts.events_chart,
        charts.exercise_chart,
        exercise_rows,
        title,
        walk_rows,
    )
    return templates.get_template("page.html").render(
        {helper.__name__: helper for helper in helpers},
        report=report,
        walk=report.walk,
        heading="Gait report" if report.walk else "Exercise report",
    )


def _json(report: Report) -> str:
    rounded = json.loads(json.dumps(report.figures()), parse_float=lambda text: round(float(text), 4))
    return json.dumps(rounded, indent=1, allow_nan=False) + "\n"


_FORMATS = {".html": _page, ".json": _json}


def write_report(report: Report, outputs: PathLike | Sequence[PathLike], inputs: Iterable[Path] = ()) -> None:
    """Each output ends in .html or .json. `inputs` are never replaced."""
    with report_files(as_paths(outputs), inputs) as write:
        write(report)


@contextmanager
def report_files(paths: Sequence[Path], inputs: Iterable[Path]) -> Iterator[Callable[[Report], None]]:
    """Refuses bad paths before the work starts, and yields the function that fills them."""
    refuse_overwriting(paths, inputs)
    for path in paths:
        if path.suffix.lower() not in _FORMATS:
            raise InputError(f"Cannot tell which format {path} should be. End it in .html or .json.")

    def write(report: Report) -> None:
        for file in files:
            with writing(file.path):
                file.file.write(_FORMATS[file.path.suffix.lower()](report).encode(errors="replace"))
        commit_together(files)

    with ExitStack() as stack:
        files = [stack.enter_context(Replacement(path)) for path in paths]
        yield write
