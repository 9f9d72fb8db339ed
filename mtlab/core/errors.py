"""The one exception that users are meant to see."""

from collections.abc import Collection


class MtlabError(Exception):
    """A mistake that the user can put right. The message names the place and the remedy."""


def is_interrupt(error: BaseException | None) -> bool:
    """numba wraps a Ctrl-C in SystemErrors if it arrives while a kernel returns."""
    if isinstance(error, SystemError):
        return is_interrupt(error.__cause__ or error.__context__)
    return isinstance(error, KeyboardInterrupt)


def check_choice(what: str, name: object, choices: Collection[str]) -> None:
    if name not in choices:
        raise MtlabError(f"Unknown {what} {name}. Choose from {', '.join(choices)}.")
