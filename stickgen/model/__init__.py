"""The network, its loss, and the model folder."""
