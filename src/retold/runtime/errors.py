"""The one error that users are meant to see."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the cause and the way out."""


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {option} {value!r}. Choose from: {', '.join(choices)}.")


def require_range(option: str, value: float, low: float, high: float = float("inf")) -> None:
    if not low <= value <= high:
        allowed = f"at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise InputError(f"{option} must be {allowed}, not {value}.")


def cause_of(error: BaseException) -> str:
    """What a library or the system said, short enough to stand inside a message."""
    return getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
