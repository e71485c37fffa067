"""Captions computed from geometry, as in PoseScript (Delmas et al. 2022) and MotionScript (Yazdian et al. 2023)."""
