"""A seeded corpus of captioned motion made by kinematics, for a first run without data."""
