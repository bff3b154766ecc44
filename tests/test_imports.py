"""Which way imports run."""

import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("assets", "calibration", "core", "studies", "tracker_app")
QT = ("PySide6", "pyqtgraph")

_BASE = "core.archive core.camera core.errors core.files core.jit core.lanes core.matrices"
# All of ours that each part may import, beside itself.
MAY_IMPORT = {
    "assets": "",
    **dict.fromkeys([*_BASE.split(), "core.body", "core.vision"], _BASE),
    "core.models": "",  # They know nothing of people, pictures or files.
    "core.tracking": f"{_BASE} core.body core.models core.vision",
    "core.methods": f"{_BASE} core.body core.models core.tracking assets",
    "calibration": "assets core",
    "studies": "calibration core",
    "tracker_app": "assets calibration core studies",
}
# The only parts that may import each of these.
IMPORTED_BY = {
    **dict.fromkeys(QT, "tracker_app.gui"),
    "tracker_app.gui": "tracker_app.cli tracker_app.commands",
    "tracker_app.sessions": "tracker_app.gui",
    "tracker_app.batch": "tracker_app.cli",
    "tracker_app.commands": "tracker_app.cli",
    "tracker_app.cli": "tracker_app.__main__",
    "tracker_app.terminal": "tracker_app.batch tracker_app.cli tracker_app.commands",
    "studies": "tracker_app.cli.study",
    "typer": "tracker_app.cli",
    "rich": "tracker_app.terminal",
    # The extras.
    "cvxopt": "core.models.mvu",
    "distributed": "tracker_app.batch.workers",
    **dict.fromkeys(("matplotlib", "pandas", "vollib"), "studies"),
}
DISTRIBUTIONS = {
    "cv2": "opencv-python-headless",
    "PySide6": "PySide6-Essentials",
    "pythonosc": "python-osc",
    "sklearn": "scikit-learn",
}


def names_in(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@cache
def modules():
    paths = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
            path.read_bytes()
        )
        for path in paths
    }


@cache
def imports():
    """Each module with each name that it imports, within functions too."""
    return [(module, name) for module, tree in modules().items() for name in names_in(ast.walk(tree))]


def within(name, *parts):
    return any(f"{name}.".startswith(f"{part}.") for part in parts)


def test_every_module_has_a_rule():
    assert [module for module in modules() if not within(module, *MAY_IMPORT)] == ["core"]


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_imports_only_what_lies_below_it(part):
    assert part in modules()
    ours = [(module, name) for module, name in imports() if within(module, part) and within(name, *PACKAGES)]
    assert not [(module, name) for module, name in ours if not within(name, part, *MAY_IMPORT[part].split())]


@pytest.mark.parametrize("name", IMPORTED_BY)
def test_a_front_end_or_an_extra_is_imported_only_where_it_belongs(name):
    importers = {module for module, each in imports() if within(each, name) and not within(module, name)}
    assert importers
    assert not {module for module in importers if not within(module, *IMPORTED_BY[name].split())}


def test_no_modules_import_each_other_as_they_load():
    def module_of(name):
        return name if name in modules() else name.rpartition(".")[0]

    graph = {module: set(map(module_of, names_in(tree.body))) for module, tree in modules().items()}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("core.errors") < order.index("tracker_app.cli")


def test_every_library_that_is_imported_is_required():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    required = {re.match(r"[\w-]+", line)[0] for lines in lists for line in lines}
    libraries = {name.partition(".")[0] for _, name in imports()} - {*PACKAGES, *sys.stdlib_module_names}
    assert {DISTRIBUTIONS.get(name, name.replace("_", "-")) for name in libraries} <= required


@pytest.mark.parametrize(("module", "slow"), [("cli", {"numpy"}), ("commands", {*QT, "sklearn"})])
def test_the_command_line_imports_nothing_slow_that_it_does_not_need(module, slow):
    code = f"import sys, tracker_app.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not slow & set(loaded.stdout.split())
