import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

pytest.importorskip("vollib")

import pandas as pd

from studies.volatility.forecasts import forecast
from studies.volatility.quotes import read_options, read_stock
from studies.volatility.smiles import ASK, BID, MID, buckets_of, inputs_of
from tests.option_quotes import CURVATURE, HEADER, RATE, SKEW, level, quotes_text
from tracker_app import InputError
from tracker_app.cli import app

TEXT = quotes_text(4)


@pytest.fixture
def read(tmp_path):
    def read(text, reader=read_options, **options):
        (path := tmp_path / "quotes.csv").write_text(text, "utf-8", newline="")
        return reader(path, **options).reset_index(drop=True)

    return read


@pytest.mark.parametrize("hidden", [[], ["price"]], ids=["stock price", "put-call parity"])
def test_the_smiles_behind_the_prices_are_recovered(read, hidden):
    buckets = buckets_of(read(TEXT).drop(columns=hidden), None, 5, 2, RATE)
    for step, bucket in enumerate(buckets):
        assert_allclose(bucket.smiles[MID], [[level(step), SKEW, CURVATURE]] * 2, rtol=0.02)
        assert (bucket.smiles[BID, :, 0] < bucket.smiles[ASK, :, 0]).all()
    inputs = inputs_of(*buckets[:2])
    assert len(inputs) == 3 + 18 * 2
    assert inputs[2] == pytest.approx(1001.25 / 1000.25, abs=2e-5)


def test_a_bucket_keeps_earlier_quotes_and_sees_no_later_ones(read):
    quotes = read(TEXT)
    stock = read(
        "time,bid,ask,bid size,ask size\n2024-03-14 09:31,999,1001,1,3\n2024-03-14 09:35,500,501,1,1\n",
        read_stock,
    )
    (alone,) = buckets_of(quotes[:24], stock[:1], 5, 2, RATE)
    assert_array_equal(buckets_of(quotes, stock, 5, 2, RATE)[0].smiles, alone.smiles)
    assert_allclose(alone.stock, [1001 / 999, 3, 1000])
    first, second = buckets_of(
        quotes[:25], stock[:1], 5, 2, RATE
    )  # Only a call in the money is quoted again.
    assert_allclose(second.smiles, first.smiles, rtol=1e-3)


def test_no_forecast_depends_on_a_later_sample(rng):
    inputs, outputs = rng.normal(size=(40, 4)), rng.normal(size=(41, 3))
    whole, cut = (forecast(inputs[:end], outputs[:end], outputs[1:31], True) for end in (40, 33))
    for method, values in cut.items():
        assert_allclose(whole[method][:3], values)


def european(text):
    text = re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3.\2.\1", text.replace(",", ";").replace(".", ","))
    return text.replace(";100", ";1.00")


@pytest.mark.parametrize(
    "retyped",
    [
        european,
        lambda text: "\ufeffQuotes, March\r\n\r\n" + text.replace("\n", "\r\n") + ",,,\r\n",
        lambda text: text.replace(",", "\t").replace("call", "C").replace("put", " P "),
        lambda text: re.sub(r"(\d{4})-0?(\d+)-(\d\d)", r"\2/\3/24", text).replace(":00,", " AM,"),
        lambda text: re.sub(r",1(\d{3}\.25)", r',"$1,\1"', text),
        lambda text: text.replace(" 09:", "T13:").replace(":00,", ":00Z,"),
        lambda text: (
            text.replace("time,", "Quote Date,Time,").replace(" 09:", ",09:").replace("right", "Type")
        ),
        lambda text: text + text,
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, retyped):
    pd.testing.assert_frame_equal(read(retyped(TEXT)), read(TEXT), check_like=True)


ROW = "2024-03-14 09:30,2024-04-19,call,920,1.5,1.75,3,4,1000"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column for expiration"),
        (HEADER, "no quotes"),
        (f"{HEADER},bid\n{ROW},2", "two columns named bid"),
        (f"{HEADER}\n{ROW}\n\n{ROW.replace('1.5', 'soon')}", "line 4: the bid 'soon' is not a number"),
        (f"{HEADER}\n{ROW.replace('1.5', '1,5')}", "line 2.*beyond"),
        (f"{HEADER}\n{ROW.replace('call', 'both')}", "neither call nor put"),
        (f"{HEADER}\n{ROW.replace('2024-03-14 ', '')}", "not a date"),
        (f"{HEADER}\n01/02/2024,03/05/2024{ROW[27:]}", "--day-first"),
        (f"{HEADER},ticker\n{ROW},AAA\n{ROW},BBB", "second stock"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_command_learns_a_market_that_can_be_foreseen(tmp_path):
    (path := tmp_path / "quotes.csv").write_text(quotes_text(60))
    arguments = ["study", "volatility", str(path), "--rate", str(RATE), "-o", str(tmp_path)]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    errors = (
        pd.read_csv(tmp_path / "volatility-1.csv", index_col=0)
        .loc["level 1"]
        .str.split()
        .str[0]
        .astype(float)
    )
    assert errors["No change"] == pytest.approx(2 * np.sin(0.45) * 2 * np.sqrt(2) / np.pi, abs=0.08)
    assert errors[["Linear", "GP"]].max() < errors["No change"] / 2
    assert pd.read_csv(tmp_path / "volatility-forecasts.csv")["made at"].max() == "2024-03-14 14:30:00"
    assert (tmp_path / "volatility-surface.png").stat().st_size > 10_000
