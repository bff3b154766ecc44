"""Options that name one of a few things."""

from collections.abc import Sequence

from core.errors import InputError


def check_choice(option: str, value: str, choices: Sequence[str]) -> int:
    """Its place among the choices."""
    if value not in choices:
        raise InputError(f"--{option} is {value}, but it must be {' or '.join(choices)}.")
    return choices.index(value)
