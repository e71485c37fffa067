"""Read motion files: a parser for each format, then rig mapping and retargeting. Start at `formats`."""
