"""Option and stock quotes, from CSV files as vendors and spreadsheets write them."""

import csv
import gzip
import io
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from core.errors import InputError

_LARGEST = 500_000_000  # Characters.
_HEADER_WITHIN = 30  # Lines.
_EXCHANGE_ZONE = "America/New_York"
_WHEN = {
    "date": ("date", "quotedate", "tradedate", "day"),
    "time": ("timems", "quotedatetime", "datetime", "timestamp", "quotetime", "time"),
}
_BOOK = {
    "bid": ("bid", "bidclose", "bidprice", "bestbid"),
    "ask": ("ask", "askclose", "askprice", "bestask", "offer", "bestoffer"),
    "bid_size": ("bidsize", "bidvolume"),
    "ask_size": ("asksize", "askvolume", "offersize"),
}
# Each column, and its names in files: in lower case, with letters and digits only, the likeliest first.
_OPTION_COLUMNS = (
    _WHEN
    | _BOOK
    | {
        "expiration": ("expiration", "expirationdate", "expiry", "expirydate", "exdate"),
        "strike": ("strike", "strikeprice"),
        "right": ("right", "optiontype", "callput", "putcall", "cpflag", "type"),
        "symbol": ("underlyingsymbol", "ticker", "root", "symbol"),
        "price": ("underlyingprice", "underlyinglast", "stockprice", "spot"),
        "stock_bid": ("underlyingbid", "stockbid"),
        "stock_ask": ("underlyingask", "stockask"),
    }
)
_STOCK_COLUMNS = _WHEN | _BOOK | {"price": ("price", "last", "close")}
_NUMBERS = {*_BOOK, "strike", "price", "stock_bid", "stock_ask"}
_BLANKS = ("", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none")
_DAY_AND_MONTH = r"^(\d{1,2})[-./](\d{1,2})[-./](\d{4}|\d{2})\b"
CONTRACT = ["expiration", "strike", "call"]


def read_options(path: Path, day_first: bool | None = None) -> pd.DataFrame:
    """In time order: time, the CONTRACT, bid and ask; and such of the other columns as the file has."""
    table = _Table(path, _OPTION_COLUMNS, ("expiration", "strike", "right", "bid", "ask"), day_first)
    rights = (
        table.cells["right"]
        .str.lower()
        .map({"c": True, "call": True, "calls": True, "p": False, "put": False, "puts": False})
    )
    table.refuse(rights.isna(), "right", "is neither call nor put")
    quotes = table.numbers().assign(time=table.times(), call=rights.astype(bool))
    quotes["expiration"] = table.dates("expiration", zone=False).dt.normalize()
    table.refuse(~(quotes["strike"] > 0), "strike", "is not a price")
    if "symbol" in table.cells:  # It may name each contract instead.
        symbols = table.cells["symbol"].str.upper().str.extract(r"^(\D*)", expand=False).str.strip()
        table.refuse(symbols != symbols.iloc[0], "symbol", "is a second stock, and a file may hold only one")
    return quotes.drop_duplicates().sort_values("time", kind="stable")


def read_stock(path: Path, day_first: bool | None = None) -> pd.DataFrame:
    """In time order: time, and such of price, bid, ask and their sizes as the file has."""
    table = _Table(path, _STOCK_COLUMNS, (), day_first)
    if "price" not in table.cells and not {"bid", "ask"} <= set(table.cells):
        raise InputError(f"{path} has neither a price nor a bid and an ask. Name its columns so.")
    return table.numbers().assign(time=table.times()).drop_duplicates().sort_values("time", kind="stable")


class _Table:
    """The known columns of a file as text, indexed by line number."""

    def __init__(
        self, path: Path, columns: dict[str, tuple[str, ...]], needed: tuple[str, ...], day_first: bool | None
    ) -> None:
        self._path, self._day_first, text = path, day_first, _read_text(path)
        try:
            skipped, self._delimiter, names = _header(text, columns)
            places = {
                column: names.index(found)
                for column, known in columns.items()
                for found in known[::-1]
                if found in names
            }
            missing = [column for column in needed if column not in places]
            if missing := missing + ["time"] * places.keys().isdisjoint(_WHEN):
                raise InputError(
                    f"{path} has no column for {', '.join(missing)}. Name its columns so in a header row."
                )
            if twice := [names[place] for place in places.values() if names.count(names[place]) > 1]:
                raise InputError(
                    f"{path} has two columns named {twice[0]}. Give each option a row of its own."
                )
            self._milliseconds = "timems" in names
            # One column more than the header has shows the rows that are too long.
            cells = pd.read_csv(
                io.StringIO(text),
                sep=self._delimiter,
                skiprows=skipped + 1,
                names=range(len(names) + 1),
                index_col=False,
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except (csv.Error, pd.errors.ParserError) as cause:
            raise InputError(
                f"{path} is not a regular table ({str(cause).strip()[-80:]}). Export it again."
            ) from cause
        cells.index += skipped + 2
        cells = (
            cells[[*places.values(), len(names)]]
            .set_axis([*places, "surplus"], axis=1)
            .apply(lambda column: column.str.strip())
        )
        comments = [number for number, line in enumerate(io.StringIO(text), 1) if line.startswith("#")]
        repeats = cells[next(iter(places))].map(_plain) == names[next(iter(places.values()))]
        self.cells = cells[(cells != "").any(axis=1) & ~repeats & ~cells.index.isin(comments)]
        if self.cells.empty:
            raise InputError(f"{path} has no quotes under its header. Export it again.")
        self.refuse(self.cells["surplus"] != "", "surplus", "stands beyond the header's last column")

    def refuse(self, bad: pd.Series, column: str, problem: str) -> None:
        if bad.any():
            value = self.cells.at[line := bad.idxmax(), column][:40]
            raise InputError(f"{self._path}, line {line}: the {column} {value!r} {problem}. Correct it.")

    def numbers(self) -> pd.DataFrame:
        texts = {
            column: self.cells[column].replace(r"[$€£\s']", "", regex=True)
            for column in self.cells
            if column in _NUMBERS
        }
        distinct = pd.Series(pd.concat(texts.values()).unique())
        # A separator that is not followed by just three digits, or comes after a lone zero, is decimal.
        comma, point = (
            distinct.str.contains(rf"^0{mark}|{mark}(?:\d{{0,2}}|\d{{4,}})$").any() for mark in (",", r"\.")
        )
        values = {}
        for column, text in texts.items():
            if comma and not point:
                text = text.str.replace(".", "").str.replace(",", ".")
            elif point or self._delimiter == ",":
                text = text.mask(text.str.fullmatch(r"\d{1,3}(,\d{3})+(\.\d*)?"), text.str.replace(",", ""))
            values[column] = pd.to_numeric(text, errors="coerce").astype(float)
            unreadable = ~np.isfinite(values[column]) & ~text.str.lower().isin(_BLANKS)
            self.refuse(unreadable, column, "is not a number, or not written like the file's others")
            self.refuse(values[column] < 0, column, "is negative")
        return pd.DataFrame(values)

    def times(self) -> pd.Series:
        """On the exchange's clock, from a date and a time of day, or from one column that has both."""
        if "time" not in self.cells:
            return self.dates("date")
        clock = self.cells["time"]
        if "date" in self.cells and self._milliseconds:
            milliseconds = pd.to_numeric(clock, errors="coerce")
            self.refuse(~milliseconds.between(0, 86_400_000), "time", "is not milliseconds after midnight")
            return self.dates("date") + pd.to_timedelta(milliseconds, unit="ms")
        if "date" in self.cells and re.match(r"\d{1,2}:", clock.iloc[0]):
            self.refuse(~clock.str.match(r"\d{1,2}:"), "time", "is not a time of day")
            self.cells["time"] = self.cells["date"] + " " + clock
        return self.dates("time")

    def dates(self, column: str, zone: bool = True) -> pd.Series:
        """With `zone`, a time that names its zone is moved to the exchange's."""
        text = self.cells[column]
        if self._day_first is None:  # Any date in the file may settle it.
            every = pd.Series(pd.unique(self.cells.filter([*_WHEN, "expiration"]).to_numpy().ravel()))
            first, second = every.str.extract(_DAY_AND_MONTH).astype(float).to_numpy().T[:2]
            if not (np.fmax(first, second) > 12).any():
                self.refuse(
                    text.isin(every[abs(first - second) > 0]), column, "needs --day-first or --month-first"
                )
            day_first = bool((first > 12).any())
        else:
            day_first = self._day_first
        found = text.map({value: _moment(value, day_first, zone) for value in text.unique()})
        self.refuse(found.isna(), column, "is not a date like 2024-01-31 or 2024-01-31 09:30")
        return pd.to_datetime(found).dt.as_unit("ns")


def _moment(text: str, day_first: bool, zone: bool) -> pd.Timestamp | None:
    if match := re.match(_DAY_AND_MONTH, text):
        day, month = match.group(1, 2) if day_first else match.group(2, 1)
        text = f"{('20' + match[3])[-4:]}-{month:0>2}-{day:0>2}{text[match.end() :]}"
    try:
        if re.fullmatch(r"\d{10}|\d{13}|\d{16}|\d{19}", text):  # Since 1970.
            moment = pd.Timestamp(int(text.ljust(19, "0")), tz="UTC")
        elif re.match(r"\d{8}|\d{4}[-./]\d+[-./]\d|.*[A-Za-z]{3}.*\d\d", text):  # Nothing that lacks the day.
            moment = pd.Timestamp(text)
        else:
            return None
    except (ValueError, OverflowError):
        return None
    moment = moment.tz_convert(_EXCHANGE_ZONE) if zone and moment.tz else moment
    return moment.tz_localize(None) if 1970 <= moment.year < 2200 else None


def _read_text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LARGEST + 1)
    except (OSError, EOFError, zlib.error) as cause:
        raise InputError(
            f"Cannot read {path}: {getattr(cause, 'strerror', None) or cause}. Check the path."
        ) from cause
    if len(text) > _LARGEST:
        raise InputError(f"{path} is larger than {_LARGEST // 10**6} MB. Export fewer days or expirations.")
    if "\0" in text:
        raise InputError(f"{path} is not text in UTF-8. Save it as CSV UTF-8.")
    return text


def _plain(name: str) -> str:
    return re.sub(r"\(.*\)|[^a-z0-9]", "", name.lower())


def _header(text: str, columns: dict[str, tuple[str, ...]]) -> tuple[int, str, list[str]]:
    """How many lines come before the one with the most known names; its delimiter; and its names."""
    known = {name for names in columns.values() for name in names}
    candidates = [
        (
            number,
            delimiter,
            [_plain(name) for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))],
        )
        for number, line in enumerate(text[:100_000].split("\n")[:_HEADER_WITHIN])
        for delimiter in ",;\t|"
    ]
    return max(candidates, key=lambda candidate: len(known.intersection(candidate[2])))
