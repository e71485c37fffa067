"""In the place of torch on a GPU that works: just what the supervisor's check of CUDA calls."""

import os


class Tensor:
    def sum(self):
        return self

    def item(self):
        return 1.0


def ones(size, device):
    assert device.startswith("cuda:") and os.environ["STICKGEN_DEVICE"] == "cuda"
    if os.environ.get("FATE") == "no cuda":
        raise RuntimeError("CUDA unknown error")
    return Tensor()
