import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def test_the_python_examples_run(clip, monkeypatch, capsys):
    monkeypatch.chdir(clip.parent)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert 40 < names["knee"].max() < 90
    assert len(capsys.readouterr().out.splitlines()) == len(names["walk"])
    assert names["walk"].silhouette_method == names["tracker"].silhouette_method == "background subtraction"
    assert 80 < names["cadence"] < 130
