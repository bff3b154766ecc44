"""Messages name the command line's options. The window names its own settings in their place."""

import re

# Each option's label in the dialogs.
LABELS = {
    "height": "Stature",
    "fov": "Field of view",
    "people": "People to track",
    "fps": "Frames a second",
    "camera": "Camera file",
    "segmenter": "Segmentation network",
    "model": "Motion model",
    "background": "Empty scene",
    "silhouettes": "Silhouettes",
    "masks": "Masks",
    "causal": "Causal",
    "mapping": "Joint names",
    "features": "Features",
    "extend": "Extend",
}
# A command in backticks is for a terminal, and stays as it is.
_OPTION = re.compile(rf"`[^`]*`|(?<![^\s(])--({'|'.join(LABELS)})(?![\w-]|\.\w)")


def reworded(message: str) -> str:
    def setting(found: re.Match[str]) -> str:
        return f"{'the' if found.start() else 'The'} setting “{LABELS[found[1]]}”" if found[1] else found[0]

    return _OPTION.sub(setting, message).replace("Cannot send to --vmc", "Cannot send to")
