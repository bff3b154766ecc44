"""The live pose over OSC, in the Virtual Motion Capture protocol."""

import socket
import time
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient
from scipy.spatial.transform import Rotation

from core.errors import InputError
from tracker_app.exports.animation import facing
from tracker_app.exports.rig import RIG
from tracker_app.exports.take import scale_of
from tracker_app.results import TrackedPose

_TO_UNITY = np.array((-1, 1, 1, 1, -1, -1, 1))  # A position and a quaternion, into left-handed axes.
_STILL = (0, 0, 0, 1)
_PER_BUNDLE = 14  # So that a datagram fits one Ethernet frame.
_LATE = 0.25  # Seconds behind, beyond which the clock gives way rather than rush.


class VmcSender:
    """Sends person 0 to HOST:PORT. If `paced`, each pose waits for its time, as a file's must."""

    def __init__(self, address: str, paced: bool = False) -> None:
        try:
            parts = urlsplit(f"//{address}")
            if not (parts.hostname and parts.port) or parts.netloc != address:
                raise ValueError("it is not HOST:PORT")
            # Receivers listen on IPv4, whereas "localhost" may name IPv6 first.
            host = parts.hostname if ":" in parts.hostname else socket.gethostbyname(parts.hostname)
            self._client = UDPClient(host, parts.port)
        except (OSError, ValueError) as cause:
            raise InputError(
                f"Cannot send to --vmc {address}: {cause}. Give it as in 127.0.0.1:39539."
            ) from cause
        self._paced, self._origin = paced, -np.inf

    def send(self, pose: TrackedPose) -> None:
        if pose.person != 0:
            return
        messages = _messages(pose)
        if self._paced:
            if (zero := time.perf_counter() - pose.time) - self._origin > _LATE:
                self._origin = zero
            time.sleep(max(self._origin - zero, 0))
        for start in range(0, len(messages), _PER_BUNDLE):
            bundle = OscBundleBuilder(IMMEDIATELY)
            for message in messages[start : start + _PER_BUNDLE]:
                bundle.add_content(message)
            with suppress(OSError):  # Datagrams may be lost, and a network that drops must not end a take.
                self._client.send(bundle.build())

    def close(self) -> None:
        self._client.close()


def _messages(pose: TrackedPose) -> list[OscMessage]:
    seen = pose.status != "absent"
    # The avatar is loaded, calibration is done and of the normal kind, and whether tracking holds.
    messages = [build_msg("/VMC/Ext/OK", [1, 3, 0, int(seen)]), build_msg("/VMC/Ext/T", float(pose.time))]
    if not seen:
        return messages
    turns = Rotation.from_rotvec(pose.rotations)
    quaternions, scale, pelvis = turns.as_quat(), scale_of(pose.joints), pose.joints[0]
    quaternions[0] = (facing(pose.heading) * turns[0]).as_quat()

    def transform(kind: str, name: str, position: np.ndarray, turn: np.ndarray | tuple) -> OscMessage:
        return build_msg(f"/VMC/Ext/{kind}/Pos", [name, *(_TO_UNITY * (*position, *turn)).tolist()])

    messages.append(transform("Root", "root", pelvis * (1, 0, 1), _STILL))
    for bone in RIG:
        position = scale * bone.offset if bone.parent >= 0 else pelvis * (0, 1, 0)
        turn = _STILL if bone.turn is None else quaternions[bone.turn]
        messages.append(transform("Bone", bone.unity_name, position, turn))
    return messages
