import pytest

from core.errors import InputError
from studies.report import Report, publish


def test_a_study_that_cannot_write_its_last_file_replaces_none(tmp_path):
    (tmp_path / "a-1.csv").write_text("old")
    (tmp_path / "a.md").mkdir()
    with pytest.raises(InputError, match="Cannot write"):
        publish(lambda: Report(tables={"A table": [["x"], [1]]}), tmp_path, "a")
    assert [path.read_text() for path in tmp_path.iterdir() if path.is_file()] == ["old"]
