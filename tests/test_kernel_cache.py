"""Whatever happens to Numba's cache costs a compilation, and nothing more."""

import runpy

import pytest
from numba.core import caching, config

from core import jit

SOURCE = "from core.jit import kernel\n@kernel\ndef shifted(x):\n    return x + {}\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Calls a kernel as a new process would. Gives the result, and whether it was compiled."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)

    def run(shift=1):
        (tmp_path / "shifting.py").write_text(SOURCE.format(shift))
        shifted = runpy.run_path(str(tmp_path / "shifting.py"), run_name=__name__)["shifted"]
        return shifted(2), not shifted.stats.cache_hits

    return run


def flipped(data):
    at = data.index(b"shifted")
    return data[:at] + b"S" + data[at + 1 :]


@pytest.mark.parametrize(
    ("suffix", "spoil"),
    [
        ("nbi", lambda data: b""),
        ("nbi", lambda data: data[:-20]),
        ("nbc", lambda data: data[: len(data) // 2]),
        ("nbc", lambda data: bytes(len(data))),
        ("nbc", flipped),
    ],
    ids=["empty index", "short index", "short code", "zeros", "one bit"],
)
def test_a_damaged_cache_is_compiled_again_and_mended(run, tmp_path, suffix, spoil):
    assert run() == (3, True)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(spoil(file.read_bytes()))
    assert [run(), run()] == [(3, True), (3, False)]


def test_a_full_disk_does_not_leave_old_code_in_use(run, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    run()
    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", fail)
    assert [run(shift=10), run(shift=10)] == [(12, True), (12, True)]


def test_a_new_install_and_bounds_checking_compile_anew(run, monkeypatch):
    run()
    monkeypatch.setattr(jit, "_INSTALLED", 0)
    assert [run(), run()] == [(3, True), (3, False)]
    monkeypatch.setattr(config, "BOUNDSCHECK", not config.BOUNDSCHECK)
    assert run() == (3, True)


def test_with_no_folder_to_write_to_every_run_compiles(run, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(caching.os, "makedirs", refuse)
    assert [run(), run()] == [(3, True), (3, True)]
