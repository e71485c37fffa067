"""Frozen text encoders and the embed stage."""
