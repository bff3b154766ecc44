"""From quotes to time buckets, their smiles (Eq. 6.6) and the inputs of Table 6.1."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from vollib.black.implied_volatility import implied_volatility

from core.errors import InputError
from studies.volatility.quotes import CONTRACT

REACH = 0.25  # Of the log moneyness. Further out, quotes are a tick or two and say little.
_FEWEST_QUOTES = 4
_CLOSE = pd.Timedelta(hours=16)  # When options expire.
_YEAR = pd.Timedelta(days=365)
_MOST_BUCKETS = 5000
MID, BID, ASK = range(3)


@dataclass(frozen=True, eq=False)
class Bucket:
    """The market at the `end` of a bucket, for its E nearest expirations.

    smiles (3, E, 3): level, skew and curvature of the MID, BID and ASK prices. volumes (2, E, 3): the shares
    of the bids' and asks' sizes in out-of-the-money puts, options in the money and out-of-the-money calls.
    stock (3,): its ask over its bid, in price and in size, and its price. points (N, 3): the moneyness, the
    days to expiration and the implied volatility of the mid prices.
    """

    end: pd.Timestamp
    expirations: tuple[pd.Timestamp, ...]
    smiles: np.ndarray
    volumes: np.ndarray
    stock: np.ndarray
    points: np.ndarray


def fit_smile(moneyness: np.ndarray, volatility: np.ndarray) -> np.ndarray:
    a, b, c = np.polynomial.polynomial.polyfit(moneyness, volatility, 2)
    return np.array([a, b / a, c / a])


def smile_at(smile: np.ndarray, moneyness: np.ndarray) -> np.ndarray:
    return smile[0] * (1 + smile[1] * moneyness + smile[2] * moneyness**2)


def buckets_of(
    options: pd.DataFrame, stock: pd.DataFrame | None, minutes: int, n_expirations: int, rate: float
) -> list[Bucket | None]:
    """Each bucket that has quotes, or None where they make no smiles. None of them sees a later quote."""
    if stock is None:
        stock = options.filter(["time", "price", "stock_bid", "stock_ask"]).rename(
            columns=lambda name: name.removeprefix("stock_")
        )
    options, stock = (table.assign(end=_ends(table["time"], minutes)) for table in (options, stock))
    if (count := options["end"].nunique()) > _MOST_BUCKETS:
        raise InputError(f"That makes {count} buckets, and the limit is {_MOST_BUCKETS}. Raise --minutes.")
    options = options.reindex(columns=["time", "end", *CONTRACT, "bid", "ask", "bid_size", "ask_size"])
    market, buckets = _stock_by_bucket(stock), []
    for day, quotes in options.groupby(options["time"].dt.normalize()):
        # On its last day an option's volatility is all noise.
        nearest = tuple(sorted(set(quotes["expiration"][quotes["expiration"] > day]))[:n_expirations])
        book, today = (
            None,
            market[(market.index > day) & (market.index <= day + pd.Timedelta(days=1))].ffill(),
        )
        for end, rows in quotes[quotes["expiration"].isin(nearest)].groupby("end"):
            contracts = rows.groupby(CONTRACT)
            latest = contracts[["bid", "ask"]].last()
            book = latest if book is None else latest.combine_first(book)  # A quote stands for the day.
            standing = book.join(contracts[["bid_size", "ask_size"]].sum()).fillna(0).reset_index()
            known = today.reindex([end], method="ffill").to_numpy()[0]
            buckets.append(
                _bucket(end, nearest, standing, known, rate) if len(nearest) == n_expirations else None
            )
    return buckets


def inputs_of(before: Bucket, now: Bucket) -> np.ndarray:
    """Table 6.1: 3 + 18 E values."""
    smiles = [bucket.smiles[side] for side in (BID, ASK) for bucket in (before, now)]
    return np.concatenate(
        [now.stock[:2], [now.stock[2] / before.stock[2]], np.ravel(smiles), now.volumes.ravel()]
    )


def _ends(times: pd.Series, minutes: int) -> pd.Series:
    days, length = times.dt.normalize(), pd.Timedelta(minutes=minutes)
    return days + ((times - days).dt.floor(length) + length).clip(upper=pd.Timedelta(days=1))


def _stock_by_bucket(stock: pd.DataFrame) -> pd.DataFrame:
    """By each bucket's end: the ratios of the ask to the bid in VWAP and in size, and the last price."""
    stock = stock.reindex(columns=["end", "price", "bid", "ask", "bid_size", "ask_size"]).set_index("end")
    stock, averages, sizes = stock.where(stock > 0), {}, {}
    for side in ("bid", "ask"):
        size = stock[f"{side}_size"].fillna(1).where(stock[side].notna())
        sizes[side] = size.groupby("end").sum(min_count=1)
        averages[side] = (size * stock[side]).groupby("end").sum() / sizes[side]
    price = ((stock["bid"] + stock["ask"]) / 2).fillna(stock["price"]).groupby("end").last()
    return pd.concat([averages["ask"] / averages["bid"], sizes["ask"] / sizes["bid"], price], axis=1)


def _bucket(
    end: pd.Timestamp, expirations: tuple, book: pd.DataFrame, stock: np.ndarray, rate: float
) -> Bucket | None:
    smiles, volumes, points, spots = [], [], [], []
    now = min(end, (end - pd.Timedelta(1)).normalize() + _CLOSE)  # A whole day's bucket ends at the close.
    for expiration in expirations:
        own, years = book[book["expiration"] == expiration], (expiration + _CLOSE - now) / _YEAR
        strikes, calls, bids, asks = (own[name].to_numpy() for name in ("strike", "call", "bid", "ask"))
        growth, mids, firm = np.exp(rate * years), (bids + asks) / 2, (bids > 0) & (asks >= bids)
        forward = stock[2] * growth
        if np.isnan(forward):
            forward = _parity_forward(strikes[firm], calls[firm], growth * mids[firm])
        moneyness = np.log(strikes / forward)
        outside = calls == (moneyness >= 0)
        used = firm & outside & (np.abs(moneyness) < REACH) & (growth * asks < np.minimum(strikes, forward))
        if used.sum() < _FEWEST_QUOTES or len(set(calls[used])) < 2:
            return None
        sides = [
            np.array(
                [
                    implied_volatility(prices[i], forward, strikes[i], rate, years, "c" if calls[i] else "p")
                    for i in np.flatnonzero(used)
                ]
            )
            for prices in (mids, bids, asks)
        ]
        smiles.append([fit_smile(moneyness[used], side) for side in sides])
        points.append(np.column_stack([moneyness[used], np.full(used.sum(), 365 * years), sides[MID]]))
        sizes = own[["bid_size", "ask_size"]].to_numpy().T @ np.column_stack(
            [outside & ~calls, ~outside, outside & calls]
        )
        volumes.append((sizes + 1e-9) / (sizes + 1e-9).sum(axis=1, keepdims=True))
        spots.append(forward / growth)
    known = np.append(np.nan_to_num(stock[:2], nan=1), spots[0])
    return Bucket(
        end, expirations, np.stack(smiles, axis=1), np.stack(volumes, axis=1), known, np.vstack(points)
    )


def _parity_forward(strikes: np.ndarray, calls: np.ndarray, prices: np.ndarray) -> float:
    """Where the stock's price is not given: F = K + C - P, at the strike where the two are closest."""
    both, in_calls, in_puts = np.intersect1d(strikes[calls], strikes[~calls], return_indices=True)
    gaps = prices[calls][in_calls] - prices[~calls][in_puts]
    return (both + gaps)[np.abs(gaps).argmin()] if len(both) else np.nan
