"""Run with TRC, MOT and OUT: reads both files with OpenSim, and saves what it makes of them as JSON.

The MOT drives a model of our proportions whose joints turn about the axes of Pose2Sim's and Rajagopal's.
"""

import json
import sys
from pathlib import Path

import opensim as osim

trc, mot, out = sys.argv[1:]
model, bodies = osim.Model(), {}
Z, X, Y = (0, 0, 1), (1, 0, 0), (0, 1, 0)


def attach(name, parent, place, turns, shifts=()):
    transform = osim.SpatialTransform()
    for index, (coordinate, axis) in [*enumerate(turns), *enumerate(shifts, 3)]:
        own = transform.updTransformAxis(index)
        own.setCoordinateNames(osim.ArrayStr(coordinate, 1))
        own.setAxis(osim.Vec3(*axis))
        own.set_function(osim.LinearFunction(1, 0))
    if len(turns) == 1:
        transform.updTransformAxis(2).setAxis(osim.Vec3(*X))
    bodies[name] = osim.Body(name, 1, osim.Vec3(0), osim.Inertia(1))
    model.addBody(bodies[name])
    zero, above = osim.Vec3(0), bodies.get(parent) or model.getGround()
    model.addJoint(
        osim.CustomJoint(name, above, osim.Vec3(*place), zero, bodies[name], zero, zero, transform)
    )


def ball(names, right=1):
    return list(zip(names, (Z, (right, 0, 0), (0, right, 0)), strict=True))


shifts = (("pelvis_tx", X), ("pelvis_ty", Y), ("pelvis_tz", Z))
attach("pelvis", None, (0, 0, 0), ball(["pelvis_tilt", "pelvis_list", "pelvis_rotation"]), shifts)
attach("torso", "pelvis", (-0.065, 0.03, 0), ball(["lumbar_extension", "lumbar_bending", "lumbar_rotation"]))
for side, right in (("l", -1), ("r", 1)):
    name = side.upper()
    hip = ball([f"hip_{part}_{side}" for part in ("flexion", "adduction", "rotation")], right)
    arm = ball([f"arm_{part}_{side}" for part in ("flex", "add", "rot")], right)
    attach(f"{name}Hip", "pelvis", (-0.065, -0.07, 0.095 * right), hip)
    attach(f"{name}Knee", f"{name}Hip", (0, -0.41, 0), [(f"knee_angle_{side}", (0, 0, -1))])
    attach(f"{name}Ankle", f"{name}Knee", (0, -0.41, 0), [(f"ankle_angle_{side}", Z)])
    attach(f"{name}Toe", f"{name}Ankle", (0.145, -0.05, 0), [(f"mtp_angle_{side}", Z)])
    attach(f"{name}Shoulder", "torso", (0, 0.38, 0.172 * right), arm)
    attach(f"{name}Elbow", f"{name}Shoulder", (0, -0.275, 0), [(f"elbow_flex_{side}", Z)])
    attach(f"{name}Wrist", f"{name}Elbow", (0, -0.245, 0), [(f"wrist_flex_{side}", Z)])
state = model.initSystem()

motion, markers = osim.TimeSeriesTable(mot), osim.TimeSeriesTableVec3(trc)
model.getSimbodyEngine().convertDegreesToRadians(motion)
driven = {name: [] for name in bodies}
for row in range(motion.getNumRows()):
    for name, value in zip(motion.getColumnLabels(), motion.getRowAtIndex(row).to_numpy(), strict=True):
        if model.getCoordinateSet().contains(name):
            model.getCoordinateSet().get(name).setValue(state, value, False)
    model.realizePosition(state)
    for name, body in bodies.items():
        driven[name].append(body.getPositionInGround(state).to_numpy().tolist())
found = {
    "rate": osim.MarkerData(trc).getDataRate(),  # The older reader, which the Scale tool uses.
    "rows": osim.Storage(mot).getSize(),
    "marker_times": markers.getIndependentColumn(),
    "motion_times": motion.getIndependentColumn(),
    "markers": {
        name: [column[row].to_numpy().tolist() for row in range(markers.getNumRows())]
        for name in markers.getColumnLabels()
        for column in [markers.getDependentColumn(name)]
    },
    "driven": driven,
}
Path(out).write_text(json.dumps(found))
