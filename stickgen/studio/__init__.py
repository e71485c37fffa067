"""The local page behind `stickgen studio`, and its server."""
