"""Pretraining, SFT and LoRA, in a plain loop on Lightning Fabric."""
