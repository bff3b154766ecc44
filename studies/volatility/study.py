"""The report of Chapter 6."""

from pathlib import Path

import numpy as np
from scipy.stats import ttest_rel, wilcoxon

from core.errors import InputError
from studies.report import Report
from studies.volatility.forecasts import forecast
from studies.volatility.quotes import read_options, read_stock
from studies.volatility.smiles import MID, REACH, Bucket, buckets_of, inputs_of, smile_at

_FEWEST_SAMPLES = 50
_TRAINING = 0.7
_PARAMETERS = ("level", "skew", "curvature")
_PUBLISHED = (
    "Published for the first level, as Linear / Nadaraya-Watson / GP / GPMKDR, on quotes of 2008: "
    "GOOG 0.528 / 0.653 / 0.709 / 0.423; AAPL 0.971 / 0.820 / 0.402 / 0.369; "
    "XLF 2.132 / 1.258 / 1.385 / 0.683. The thesis has no 'no change'."
)


def volatility(
    quotes: Path,
    stock: Path | None,
    minutes: int,
    n_expirations: int,
    rate: float,
    changes: bool,
    day_first: bool | None,
) -> Report:
    options = read_options(quotes, day_first)
    prices = read_stock(stock, day_first) if stock else None
    if prices is not None and not prices["time"].dt.date.isin(set(options["time"].dt.date)).any():
        raise InputError(f"{stock} has no prices on the days of {quotes}. Give the right file, or none.")
    if prices is not None and prices["time"].dt.time.nunique() == 1 < options["time"].dt.time.nunique():
        raise InputError(
            f"{stock} has one price a day, which would look ahead. Give times of day, or no file."
        )
    buckets = buckets_of(options, prices, minutes, n_expirations, rate)
    # A sample is three buckets in a row with the same expirations. The last one's third is yet to come.
    samples = [
        (before, now, following)
        for before, now, following in zip(buckets, buckets[1:], [*buckets[2:], *buckets[-1:]], strict=False)
        if before and now and following and before.expirations == now.expirations == following.expirations
    ]
    known = np.array([following.smiles[MID].ravel() for _, now, following in samples if following is not now])
    if len(known) < _FEWEST_SAMPLES:
        raise InputError(
            f"{quotes} gives {len(known)} samples, and {_FEWEST_SAMPLES} are needed. Of its {len(buckets)} "
            f"buckets, {sum(map(bool, buckets))} have four firm quotes near the money for each of "
            f"{n_expirations} expirations. Give more days, change --minutes or --expirations, and check "
            "that strikes and prices have one unit."
        )
    n = round(_TRAINING * len(known))
    if not np.ptp(known[: n // 4], axis=0).all():
        raise InputError(
            f"The first quotes in {quotes} never change. Start the file where the market is open."
        )
    inputs = np.array([inputs_of(before, now) for before, now, _ in samples])
    current = np.array([now.smiles[MID].ravel() for _, now, _ in samples])
    forecasts = forecast(inputs, current, known[:n], changes)

    names = [f"{parameter} {place + 1}" for place in range(n_expirations) for parameter in _PARAMETERS]
    errors = {
        method: np.abs(values[: len(known) - n] - known[n:]) / known[:n].std(axis=0)
        for method, values in forecasts.items()
    }
    report, times = Report(), [now.end for _, now, _ in samples]
    report.tables[
        "Mean error +- its variance, in deviations of the training values; 1 is the nearest expiration"
    ] = [
        ("Output", *errors),
        *(
            (name, *(f"{e[:, i].mean():.3f} +- {e[:, i].var():.3f}" for e in errors.values()))
            for i, name in enumerate(names)
        ),
    ]
    ours = errors.pop("GPMKDR")[:, 0]
    report.tables["GPMKDR's error in level 1 against each other method's"] = [
        ("Method", "Smaller error", "p of the paired t-test", "p of Wilcoxon's signed-rank test"),
        *(
            (
                method,
                "GPMKDR" if ours.mean() < e[:, 0].mean() else method,
                *(test(ours, e[:, 0]).pvalue for test in (ttest_rel, wilcoxon)),
            )
            for method, e in errors.items()
        ),
    ]
    report.sheets["forecasts"] = [
        ("made at", "method", *names),
        *(
            (time, method, *row)
            for method, values in (forecasts | {"What came": known[n:]}).items()
            for time, row in zip(times[n:], values, strict=False)
        ),
    ]
    report.notes += [
        f"{sum(map(bool, buckets))} of {len(buckets)} buckets have smiles. {n} samples of {inputs.shape[1]} "
        f"inputs train, and the {len(known) - n} from {times[n]} on test. Errors in a row go together, "
        "so p is too small.",
        _PUBLISHED,
    ]
    for axes, column in zip(report.panels("forecasts", 2, 1, (11, 3.2)), (0, 1), strict=True):
        axes.plot(known[:, column], "k", linewidth=1.5, label="What came")
        for method, values in forecasts.items():
            axes.plot(n + np.arange(len(values)), values[:, column], linewidth=0.8, label=method)
        axes.set(xlabel="Sample", ylabel=names[column])
    axes.legend(ncols=6, fontsize=8)
    _surface(report, samples[-1][1])
    return report


def _surface(report: Report, bucket: Bucket) -> None:
    axes, (moneyness, days, _) = report.panels("surface", 1, 1, (7, 5.5), projection="3d"), bucket.points.T
    ticks = np.linspace(max(moneyness.min(), -REACH), min(moneyness.max(), REACH), 30)
    heights = np.array([smile_at(smile, ticks) for smile in bucket.smiles[MID]])
    axes.plot_surface(*np.meshgrid(ticks, np.unique(days)), heights, cmap="viridis", alpha=0.6)
    axes.scatter(*bucket.points.T, c="r", s=6)
    axes.set(
        title=str(bucket.end),
        xlabel="Log moneyness",
        ylabel="Days to expiration",
        zlabel="Implied volatility",
    )
