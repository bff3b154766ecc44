"""What the picture itself says about a poor track, in words for the user."""

from enum import StrEnum


class Hint(StrEnum):
    LEARNING = "Learning the room. Stay out of view for a second."
    DARK = "The picture is too dark. Add light."
    CAMERA_MOVED = "The camera has moved. Keep it still."
    CAMERA_MOVES = "The camera is moving, so travel is not measured. Stand it on something."
    IN_BACKGROUND = "Somebody was in view while the room was learned. Step out of view for a second."
    OVERLAP = "People overlap. Keep them apart."
    HIDDEN = "Something hides part of the person."
