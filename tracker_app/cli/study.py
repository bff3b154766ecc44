from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from core.errors import InputError
from studies import STUDIES

study = typer.Typer(help="Repeat an experiment of the papers.", no_args_is_help=True, rich_markup_mode=None)

Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the tables and the figures.")
]


def _imported(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(f"studies.{module}"), attribute)


def _publish(run: Callable[[], Any], output: Path, name: str, inputs: Sequence[Path] = ()) -> None:
    try:
        print(_imported("report.publish")(run, output, name, inputs))
    except ModuleNotFoundError as cause:
        extra = "mvu" if cause.name == "cvxopt" else "studies"
        raise InputError(f'This study needs {cause.name}: pip install "shadowpose[{extra}]"') from cause


def _command(name: str, function: str) -> Callable[..., None]:
    def run(
        output: Output,
        data: Annotated[
            Path | None, typer.Option(metavar="DIR", help="The folder that holds the data, at any depth.")
        ] = None,
        quick: Annotated[bool, typer.Option("--quick", help="A rough run on a small part.")] = False,
    ) -> None:
        _publish(lambda: _imported(function)(_imported("setting.Setting")(data, quick)), output, name)

    return run


for _name, (_function, _about) in STUDIES.items():
    study.command(_name, help=_about)(_command(_name, _function))


@study.command()
def volatility(
    quotes: Annotated[Path, typer.Argument(metavar="QUOTES", help="A CSV of one stock's option quotes.")],
    output: Output,
    stock: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The stock's own quotes or prices.")
    ] = None,
    minutes: Annotated[int, typer.Option(min=1, max=1440, help="The length of a time bucket.")] = 5,
    expirations: Annotated[int, typer.Option(min=1, max=12, help="How many of the nearest to use.")] = 2,
    rate: Annotated[float, typer.Option(min=-0.1, max=0.5, help="The yearly interest: 0.04 for 4 %.")] = 0.0,
    changes: Annotated[
        bool, typer.Option("--changes", help="Learn each change, not each next value.")
    ] = False,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
    ] = None,
) -> None:
    """Ch. 6: forecast the implied volatility surface from option quotes."""
    inputs = [quotes, stock] if stock else [quotes]
    arguments = quotes, stock, minutes, expirations, rate, changes, day_first
    _publish(lambda: _imported("volatility.study.volatility")(*arguments), output, "volatility", inputs)
