"""NumPy's and SciPy's wheels each bring a BLAS, whose idle threads spin and starve the other's."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def serial(package: str) -> AbstractContextManager[object]:
    """Within the block, that package's own BLAS keeps to one thread, and leaves the cores to the other."""
    return _own_blas(package).limit(limits=1)


@cache
def _own_blas(package: str) -> Any:
    loaded, homes = ThreadpoolController(), (f"{package}.libs", f"{package}/.dylibs")  # The latter on macOS.
    paths = [one["filepath"] for one in loaded.info()]
    return loaded.select(filepath=[path for path in paths if any(home in path for home in homes)])
