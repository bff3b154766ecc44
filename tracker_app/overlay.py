"""The skeleton drawn over its picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from core.body.skeleton import BONES, INDEX, JOINTS
from tracker_app.results import TrackedPose
from tracker_app.sources.frame import Frame, Size

# Red, green, blue. Orange and sky blue stay apart under every common colour blindness.
SIDE_COLOURS = {"left": (245, 160, 30), "right": (86, 180, 233)}
TRUNK_COLOUR = (240, 240, 240)
JOINT_COLOURS = [SIDE_COLOURS.get(name.split("_")[0], TRUNK_COLOUR) for name in JOINTS]
FADED_SD = 0.2  # Metres of expected error, beyond which a joint is drawn faded.
_FADED_OPACITY = 0.3
_DARK = (20, 20, 20)
_SUBPIXEL_BITS = 4


def caption(pose: TrackedPose) -> str:
    return {"tracking": pose.activity, "unsure": f"unsure ({pose.activity}?)"}.get(
        pose.status, "nobody in view"
    )


def draw_overlay(
    frame: Frame, pose: TrackedPose, size: Size, others: Sequence[TrackedPose] = ()
) -> np.ndarray:
    """BGR pixels of the given size. With `others`, the frame's further people, each has their number."""
    image = frame.bgr(size)
    present = [person for person in (pose, *others) if person.status != "absent"]
    for person in sorted(present, key=lambda person: person.joints[0, 2]):  # The nearest last.
        pixels = np.clip((person.pixels + 0.5) * size / frame.size - 0.5, -1e5, 1e5)
        _draw_skeleton(image, person, pixels)
        if others:
            head, neck = pixels[[INDEX["head"], INDEX["neck"]]]
            _draw_number(image, person.person, head + 1.8 * (head - neck))
    if others and present:
        label(image, "   ".join(f"{person.person}: {caption(person)}" for person in present), line=0)
    else:
        label(image, caption(pose), line=0)
    return image


def _draw_skeleton(image: np.ndarray, pose: TrackedPose, pixels: np.ndarray) -> None:
    """An unsure skeleton is thin, and bones that are little more than a guess are faded."""
    span = np.linalg.norm(pixels[INDEX["head"]] - pixels[INDEX["pelvis"]])
    width = int(np.clip(round(span / 35), 2, 12)) if pose.status == "tracking" else 1
    points = np.round(pixels * 2**_SUBPIXEL_BITS).astype(int).tolist()

    def draw(target: np.ndarray, bones: list[tuple[int, int]]) -> np.ndarray:
        for parent, child in bones:
            cv2.line(target, points[parent], points[child], _DARK, width + 2, cv2.LINE_AA, _SUBPIXEL_BITS)
        for parent, child in bones:
            colour = JOINT_COLOURS[child][::-1]
            cv2.line(target, points[parent], points[child], colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)
        return target

    if faded := [bone for bone in BONES if pose.sd[bone[1]] > FADED_SD]:
        cv2.addWeighted(draw(image.copy(), faded), _FADED_OPACITY, image, 1 - _FADED_OPACITY, 0, image)
    draw(image, [bone for bone in BONES if bone not in faded])


def _draw_number(image: np.ndarray, number: int, place: np.ndarray) -> None:
    scale = _text_scale(image)
    (width, height), _ = cv2.getTextSize(str(number), cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    u, v = np.round(place - (0, height)).astype(int).tolist()
    cv2.circle(image, (u, v), max(width, height) * 4 // 5, _DARK, cv2.FILLED, cv2.LINE_AA)
    corner = (u - width // 2, v + height // 2)
    cv2.putText(image, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, scale, TRUNK_COLOUR, 1, cv2.LINE_AA)


def _text_scale(image: np.ndarray) -> float:
    return max(max(image.shape) / 1300, 0.35)


def label(image: np.ndarray, text: str, line: int) -> None:
    """Write on a dark strip at the left: line 0 is the top one, and -1 the bottom one."""
    scale = _text_scale(image)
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
