import json

import pytest

from core.errors import InputError
from tracker_app.batch.ledger import Ledger

RECORD = {"version": 1, "source": "a.mp4", "claimed": [], "fingerprint": "", "outcome": None}


@pytest.mark.parametrize(
    "change",
    [
        {"source": []},
        {"claimed": 3},
        {"outcome": {"message": "", "files": [1]}},
        {"outcome": {"message": "", "statuses": []}},
        {"outcome": {"message": "", "statuses": {"absent": "x"}}},
    ],
    ids=str,
)
def test_a_damaged_record_is_named(tmp_path, change):
    (home := tmp_path / ".shadowpose").mkdir()
    (home / "a.json").write_text(json.dumps(RECORD))
    Ledger(tmp_path)
    (home / "a.json").write_text(json.dumps(RECORD | change))
    with pytest.raises(InputError, match=r"a\.json is damaged"):
        Ledger(tmp_path)
