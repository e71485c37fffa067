"""The adapt stage: a LoRA adapter from one folder of takes, on a base whose training data is not at hand."""
