"""What a calibration of the floor tells the outline filter."""

import numpy as np

from core.camera import Mount
from core.tracking.corrections import CAMERA_HEIGHT, PITCH, ROLL


def heed_mount(mount: Mount | None, state: np.ndarray, covariance: np.ndarray, starting: bool) -> None:
    """In place. The height is never held: on our skeleton it depends on a stature that may be a guess."""
    if mount is None:
        return
    if starting:
        state[CAMERA_HEIGHT] = mount.height
    state[PITCH], state[ROLL] = mount.pitch, mount.roll
    covariance[[PITCH, ROLL]] = covariance[:, [PITCH, ROLL]] = 0
