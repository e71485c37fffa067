"""Pretraining, SFT and LoRA in Lightning."""
