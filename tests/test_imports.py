import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
QT = {"PySide6", "pyqtgraph"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            )
            yield from (name.partition(".")[0] for name in names)


@pytest.mark.parametrize(
    ("package", "forbidden"), [("core", {"calibration", "tracker_app"}), ("calibration", {"tracker_app"})]
)
def test_imports_run_one_way(package, forbidden):
    imported = {name for path in (ROOT / package).rglob("*.py") for name in imported_by(path)}
    assert "numpy" in imported
    assert not imported & (forbidden | QT)


@pytest.mark.parametrize(("module", "slow"), [("cli", {"numpy"}), ("commands", QT | {"sklearn"})])
def test_the_command_line_imports_nothing_slow_that_it_does_not_need(module, slow):
    code = f"import sys, tracker_app.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not slow & set(loaded.stdout.split())
