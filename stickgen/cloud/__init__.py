"""Stages on RunPod."""
