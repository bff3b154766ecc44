"""The skeleton drawn over its picture."""

import cv2
import numpy as np

from core.body.skeleton import BONES, INDEX, JOINTS
from tracker_app.results import TrackedPose
from tracker_app.sources.frame import Frame, Size

# Red, green, blue. Orange and sky blue stay apart under every common colour blindness.
SIDE_COLOURS = {"left": (245, 160, 30), "right": (86, 180, 233)}
TRUNK_COLOUR = (240, 240, 240)
JOINT_COLOURS = [SIDE_COLOURS.get(name.split("_")[0], TRUNK_COLOUR) for name in JOINTS]
_SUBPIXEL_BITS = 4


def caption(pose: TrackedPose) -> str:
    return {"tracking": pose.activity, "unsure": f"unsure ({pose.activity}?)"}.get(
        pose.status, "nobody in view"
    )


def draw_overlay(frame: Frame, pose: TrackedPose, size: Size) -> np.ndarray:
    """BGR pixels of the given size. An unsure skeleton is thin."""
    image = frame.bgr(size)
    if pose.status != "absent":
        pixels = np.clip((pose.pixels + 0.5) * size / frame.size - 0.5, -1e5, 1e5)
        span = np.linalg.norm(pixels[INDEX["head"]] - pixels[INDEX["pelvis"]])
        width = int(np.clip(round(span / 35), 2, 12)) if pose.status == "tracking" else 1
        points = np.round(pixels * 2**_SUBPIXEL_BITS).astype(int).tolist()
        for parent, child in BONES:
            cv2.line(
                image, points[parent], points[child], (20, 20, 20), width + 2, cv2.LINE_AA, _SUBPIXEL_BITS
            )
        for parent, child in BONES:
            colour = JOINT_COLOURS[child][::-1]
            cv2.line(image, points[parent], points[child], colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)
    label(image, caption(pose), line=0)
    return image


def label(image: np.ndarray, text: str, line: int) -> None:
    """Write on a dark strip at the left: line 0 is the top one, and -1 the bottom one."""
    scale = max(max(image.shape) / 1300, 0.35)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    top = 2 * height * line % len(image)
    image[top : top + 2 * height, : width + height] //= 4
    cv2.putText(
        image,
        text,
        (height // 2, top + 3 * height // 2),
        cv2.FONT_HERSHEY_SIMPLEX,
        scale,
        TRUNK_COLOUR,
        1,
        cv2.LINE_AA,
    )
