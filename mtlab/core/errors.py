"""The one exception that users are meant to see."""


class MtlabError(Exception):
    """A mistake that the user can put right. The message names the place and the remedy."""
