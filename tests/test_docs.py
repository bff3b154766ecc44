import re
from pathlib import Path

from typer.main import get_command

from tracker_app.cli import app

DOCS = Path(__file__).parents[1] / "docs"


def test_the_page_of_commands_has_every_option_and_no_other():
    def options(command):
        own = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        return own.union(*map(options, getattr(command, "commands", {}).values()))

    listed = set(re.findall(r"`(--[\w-]+)", (DOCS / "commands.md").read_text("utf-8"))) - {"--help"}
    assert listed == {name for name in options(get_command(app)) if name.startswith("--")}


def test_the_python_examples_run(clip, monkeypatch, capsys):
    monkeypatch.chdir(clip.parent)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert 40 < names["knee"].max() < 90
    assert len(capsys.readouterr().out.splitlines()) == len(names["walk"])
    assert names["walk"].silhouette_method == names["tracker"].silhouette_method == "background subtraction"
    assert 80 < names["cadence"] < 130
