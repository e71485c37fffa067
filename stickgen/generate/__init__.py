"""Prompts to clips: the sampler, timelines and the model that `stickgen.load` returns."""
