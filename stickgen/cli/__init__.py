"""The `stickgen` command. Modules here import heavy packages only inside their commands."""
