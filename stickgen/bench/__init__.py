"""The benchmark: the real training loop and sampler against a stock transformer."""
