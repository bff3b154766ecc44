"""The papers' other ways from features to a pose. docs/methods.md compares them with the default."""

METHODS = ("dplsa", "mnds", "gpmkdr", "ncca")
DEFAULT_METHOD, *OTHER_METHODS = METHODS
