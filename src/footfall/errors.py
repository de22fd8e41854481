"""The error for a mistake that the user can mend."""


class InputError(ValueError):
    """A bad file, value or option. The message names it and gives the remedy."""


class MissingExtraError(InputError):
    """An optional library is needed. Nothing is wrong with the user's files."""
