class InputError(Exception):
    """Input that cannot be used. The message names the cause and the cure, and is shown as it is."""
