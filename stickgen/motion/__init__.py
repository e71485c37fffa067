"""The one motion form, and what reads, writes and repairs it. NumPy only."""
