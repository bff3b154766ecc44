"""A study's tables and figures, and how they are written."""

import csv
import io
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from core.files import Replacement, commit_together, refuse_overwriting, writing
from core.models.posterior import Posterior

Table = Sequence[Sequence[Any]]  # The header, then the rows.


@dataclass
class Report:
    """`tables` go by their captions. They, and `sheets`, which are too long to read, are saved as CSV too."""

    tables: dict[str, Table] = field(default_factory=dict)
    sheets: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def panels(
        self, name: str, rows: int, columns: int, size: tuple[float, float] = (3.8, 3.3), **axes: Any
    ) -> Any:
        """The axes of a new figure, each of `size` inches."""
        self.figures[name] = Figure((size[0] * columns, size[1] * rows), layout="constrained")
        return self.figures[name].subplots(rows, columns, subplot_kw=axes)


def draw_precision(axes: Any, mapping: Posterior, title: str) -> None:
    """The log precision of a GP over its two latent axes."""
    ticks = np.linspace(-2.5, 2.5, 120)
    variances = mapping.variance(np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2))
    axes.figure.colorbar(
        axes.pcolormesh(ticks, ticks, -np.log(variances).reshape(len(ticks), -1), cmap="gray")
    )
    axes.set_title(f"{title}: log precision")


def publish(run: Callable[[], Report], folder: Path, name: str, inputs: Sequence[Path] = ()) -> str:
    """Run a study, write NAME.md with the CSV and PNG files beside it, and return its text."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()  # A folder that is read-only must say so before the work.
    report, files = run(), {}
    blocks = [
        *(f"{caption}\n\n{_markdown(table)}" for caption, table in report.tables.items()),
        *report.notes,
    ]
    for key, table in [*enumerate(report.tables.values(), 1), *report.sheets.items()]:
        csv.writer(text := io.StringIO()).writerows(table)
        files[f"{name}-{key}.csv"] = text.getvalue().encode()
    for key, figure in report.figures.items():
        figure.savefig(picture := io.BytesIO(), dpi=100)
        files[f"{name}-{key}.png"] = picture.getvalue()
    links = [f"![{key}]({name}-{key}.png)" for key in report.figures]
    files[f"{name}.md"] = "\n\n".join([f"# {name}", *blocks, *links]).encode() + b"\n"

    refuse_overwriting([folder / file for file in files], inputs)
    with ExitStack() as stack:
        outputs = [stack.enter_context(Replacement(folder / file)) for file in files]
        for output, content in zip(outputs, files.values(), strict=True):
            with writing(output.path):
                output.file.write(content)
        commit_together(outputs)
    return "\n\n".join(blocks)


def _markdown(table: Table) -> str:
    header, *rows = (
        [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row] for row in table
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
