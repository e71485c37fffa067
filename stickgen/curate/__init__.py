"""Filters, scores, balance and splits: the curate stage."""
