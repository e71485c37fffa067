"""Import a GLB in Blender and save each animation's bone positions as JSON, with Y up.

blender --background --factory-startup --python blender_import.py -- FILE.glb FPS OUT.json
"""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

vars(np).setdefault("bool", bool)  # The importer of Blender 3.4 uses this alias, which NumPy 1.24 lacks.
file, fps, out = sys.argv[sys.argv.index("--") + 1 :]
scene = bpy.context.scene
scene.render.fps = int(fps)
bpy.ops.import_scene.gltf(filepath=file)
(armature,) = (thing for thing in scene.objects if thing.type == "ARMATURE")
played = {}
for track in armature.animation_data.nla_tracks:
    armature.animation_data.action = action = track.strips[0].action
    played[track.name] = frames = []
    for frame in range(round(action.frame_range[1]) + 1):
        scene.frame_set(frame)
        heads = {bone.name: armature.matrix_world @ bone.head for bone in armature.pose.bones}
        frames.append({name: (x, z, -y) for name, (x, y, z) in heads.items()})
Path(out).write_text(json.dumps(played))
