"""Motion files in: parsers, rig mapping and retargeting."""
