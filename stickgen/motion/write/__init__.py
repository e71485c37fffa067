"""Motion files out: animations, rigs and players."""
