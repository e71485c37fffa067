"""The evaluator, quality figures, samples and model cards."""
