"""GPLVM beside GPy in the same run, and the models' time and memory on large inputs.

    python benchmarks/models.py [--peer PEER/bin/python] [--parts gplvm,gpmkdr,ncca]

PEER is an environment with GPy and matplotlib.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_swiss_roll

from core.models.gp import gp_loss
from core.models.kernels import RBF
from core.models.latent import Embedding, LatentObjective, Observed
from tracker_app.models import GPMKDR, MVU, NCCA, KernelCCA, SharedGPLVM

KERNEL = RBF(variance=1.3, lengthscale=0.9, noise=0.1)
RUNS = 5
PEER = f"""
import sys, timeit, GPy, numpy as np
data = np.load(sys.argv[1])
kernel = GPy.kern.RBF(3, {KERNEL.variance}, {KERNEL.lengthscale})
model = GPy.models.GPLVM(data["y"], 3, X=data["x"], kernel=kernel)
model.likelihood.variance = {KERNEL.noise} - 1e-8  # GPy adds that much itself.
value, gradient = model.objective_function(), model.objective_function_gradients()
gradient[-3:] *= np.exp({KERNEL.logs().tolist()})  # By the logarithms.
points = iter([model.optimizer_array + 1e-6 * step for step in range(1, {RUNS} + 1)])  # Past its caches.
seconds = np.median(timeit.repeat(lambda: model._objective_grads(next(points)), number=1, repeat={RUNS}))
np.savez(sys.argv[1], value=value, gradient=gradient, seconds=seconds)
"""


def gplvm(peer: str | None) -> None:
    for n in (700, 2000):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(n, 3))
        y = np.sin(x @ rng.normal(size=(3, 66))) + rng.normal(0, 0.1, (n, 66))
        objective = LatentObjective([Observed(y, 66)], None, Embedding(x, None, [KERNEL], ()))
        seconds = statistics.median(timeit.repeat(partial(objective, objective.start), number=1, repeat=RUNS))
        print(f"GPLVM objective and gradient, {n} x 66, 3 axes: {1000 * seconds:.1f} ms")
        if peer:
            with tempfile.TemporaryDirectory() as folder:
                np.savez(path := Path(folder) / "exchange.npz", x=x, y=y)
                subprocess.run([peer, "-c", PEER, path], check=True)
                with np.load(path) as stored:
                    theirs = dict(stored)
            ours = gp_loss(x, y, KERNEL)
            gap = np.abs(np.append(ours.by_inputs, ours.by_kernel) - theirs["gradient"]).max()
            print(
                f"  GPy: {1000 * theirs['seconds']:.1f} ms, {theirs['seconds'] / seconds:.1f} times as long. "
                f"Largest differences: {abs(ours.value - theirs['value']):.0e} in the objective, "
                f"{gap:.0e} in the gradient"
            )


def rolled(n: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """A noisy Swiss roll in `width` dimensions, and smooth functions of the place on it."""
    points, along = make_swiss_roll(n, random_state=0)
    rng = np.random.default_rng(0)
    features = points @ np.linalg.qr(rng.normal(size=(width, 3)))[0].T + rng.normal(0, 0.05, (n, width))
    return features, np.column_stack([np.sin(along / 2), np.cos(along / 3), points[:, 1] / 20])


def gpmkdr() -> None:
    features, targets = rolled(11_000, 100)
    start = time.perf_counter()
    fitted = GPMKDR(3).fit(features[:10_000], targets[:10_000])
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    score = fitted.score(features[10_000:], targets[10_000:])
    print(
        f"GPMKDR, 10000 x 100: {seconds:.1f} s, {peak:.2f} GB at the process' peak, held-out R^2 {score:.3f}"
    )


def ncca() -> None:
    features, targets = rolled(300, 100)
    for estimator in (KernelCCA(), NCCA(), SharedGPLVM(), MVU()):
        seconds = timeit.timeit(partial(estimator.fit, features, targets), number=1)
        print(f"{estimator} with its GPs, 300 x 100: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer")
    parser.add_argument("--parts", default="gplvm,gpmkdr,ncca")
    arguments = parser.parse_args()
    for part in arguments.parts.split(","):
        {"gplvm": partial(gplvm, arguments.peer), "gpmkdr": gpmkdr, "ncca": ncca}[part]()
