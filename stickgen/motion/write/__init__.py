"""Writers of motion files. `formats.write_animations` is the entry point."""
