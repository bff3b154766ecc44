"""A made-up option market whose smiles are known."""

import numpy as np
from scipy.stats import norm

HEADER = "time,expiration,right,strike,bid,ask,bid_size,ask_size,underlying_price"
SKEW, CURVATURE, RATE = -0.8, 3.0, 0.03
_EXPIRATIONS = ("2024-04-19", "2024-05-17")


def level(step):
    return 0.3 + 0.03 * np.sin(0.9 * step)


def quotes_text(steps):
    """One snapshot in each five minutes from 09:30, priced as of the end of those five minutes."""
    rng, lines = np.random.default_rng(0), [HEADER]
    strikes = np.arange(920.0, 1100, 35)
    for step in range(steps):
        time, spot = np.datetime64("2024-03-14T09:30:00") + np.timedelta64(5 * step, "m"), 1000.25 + step % 7
        for expiration in _EXPIRATIONS:
            years = ((np.datetime64(f"{expiration}T16:00") - time) / np.timedelta64(1, "m") - 5) / 525_600
            forward = spot * np.exp(RATE * years)
            moneyness = np.log(strikes / forward)
            spread = level(step) * (1 + SKEW * moneyness + CURVATURE * moneyness**2) * np.sqrt(years)
            d = spread / 2 - moneyness / spread
            calls = forward * norm.cdf(d) - strikes * norm.cdf(d - spread)
            for right, prices in (("call", calls), ("put", calls + strikes - forward)):
                for strike, price in zip(strikes, prices * np.exp(-RATE * years), strict=True):
                    cells = f"{strike:g},{price - 0.2:.2f},{price + 0.2:.2f},{rng.integers(1, 50)},20,{spot}"
                    lines.append(f"{str(time).replace('T', ' ')},{expiration},{right},{cells}")
    return "\n".join([*lines, ""])
