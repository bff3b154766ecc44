"""Run by Blender's Python with FILE and OUT: imports FILE, and saves what Blender makes of it as JSON."""

import json
import sys
from pathlib import Path

import bpy


def upright(point):
    return point.x, point.z, -point.y


def heads(armature):
    return {bone.name: upright(armature.matrix_world @ bone.head) for bone in armature.pose.bones}


def bounds(body):
    body = body.evaluated_get(bpy.context.evaluated_depsgraph_get())
    axes = list(zip(*(upright(body.matrix_world @ vertex.co) for vertex in body.data.vertices), strict=True))
    return [list(map(extreme, axes)) for extreme in (min, max)]


file, out = sys.argv[-2:]
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
if file.endswith(".bvh"):
    bpy.ops.import_anim.bvh(filepath=file, update_scene_fps=True)
else:
    scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=file)
armatures = sorted((item for item in scene.objects if item.type == "ARMATURE"), key=lambda item: item.name)
bodies = sorted((item for item in scene.objects if item.name.endswith("body")), key=lambda item: item.name)
first, last = map(round, armatures[0].animation_data.action.frame_range)
found = {"rate": scene.render.fps / scene.render.fps_base, "heads": [], "bounds": []}
found["rest"] = {bone.name: upright(bone.head_local) for bone in armatures[0].data.bones}
for frame in range(first, last + 1):
    scene.frame_set(frame)
    found["heads"].append([heads(armature) for armature in armatures])
    found["bounds"].append([bounds(body) for body in bodies])
Path(out).write_text(json.dumps(found))
