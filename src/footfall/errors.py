"""The error for a mistake that the user can mend."""

from typing import Self


class InputError(ValueError):
    """A bad file, value or option. The message names it and gives the remedy."""


class MissingExtraError(InputError):
    """An optional library is needed. Nothing is wrong with the user's files."""

    @classmethod
    def for_(cls, feature: str, extra: str) -> Self:
        return cls(f"{feature} needs the extra `{extra}`. Run: pip install 'footfall[{extra}]'")


class UnfitWorkerError(InputError):
    """A cluster's worker is set up wrongly. The work that is done is kept."""


class WorkersLostError(OSError):
    """Nobody is left to do a task. The work that is done is kept."""
