"""Warnings, and the one exception that means "your input is at fault, and this says how"."""

import logging
from collections.abc import Sequence
from functools import cache


class CsclError(ValueError):
    """Bad input or a refused request. The command line prints the message with no traceback."""


@cache
def warn_once(message: str) -> None:
    """A command may meet the same thing several times, and the user need only be told once."""
    logging.getLogger(__name__).warning(message)


def listing(items: Sequence[str], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def require_choice(setting: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise CsclError(f"{setting} must be one of {', '.join(map(str, choices))}, not {value!r}.")


def require_positive(**settings: float) -> None:
    for setting, value in settings.items():
        if not 0 < value < float("inf"):
            raise CsclError(f"{setting} must be a positive number, not {value}.")
