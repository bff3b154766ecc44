import subprocess
import sys

import pytest

PROGRAM = """
import signal, time
from tracker_app.interrupts import interruptible

class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def disguise():
    try:
        signal.raise_signal(signal.SIGTERM)
    except KeyboardInterrupt:
        raise ValueError

with interruptible():
    {}
    for _ in range(6000):
        time.sleep(0.01)
"""
IN_LLVM = "exec('send(15); print(1)', {'__name__': 'llvmlite.binding', 'send': signal.raise_signal})"


@pytest.mark.parametrize(
    ("place", "said"),
    [("Doomed()", ""), (IN_LLVM, "1\n"), ("disguise()", "")],
    ids=["destructor", "LLVM", "library"],
)
def test_a_signal_at_a_bad_moment_still_ends_the_command(place, said):
    call = [sys.executable, "-c", PROGRAM.format(place)]
    done = subprocess.run(call, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (130, said, "")
