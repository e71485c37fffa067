"""Keeps every test, and every process that a test starts, away from the real RunPod."""

import os
import socket

import pytest

__all__ = ["no_real_runpod"]

ADDRESSES = ("RUNPOD_API_BASE_URL", "RUNPOD_S3_BASE_URL", "RUNPOD_ENDPOINT_BASE_URL")


def isolate(patch, url):
    """Drop the developer's keys, and the variables that would make the SDK act as a real worker."""
    for name in [name for name in os.environ if name.startswith(("RUNPOD_", "AWS_", "WANDB_API_KEY"))]:
        patch.delenv(name)
    # ~/.runpod/config.toml may still hold a key, so the addresses are what really guards.
    for name in ADDRESSES:
        patch.setenv(name, url)
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("NO_PROXY", "no_proxy"):
        patch.setenv(name, ",".join(filter(None, [os.environ.get(name), "127.0.0.1"])))


@pytest.fixture(autouse=True, scope="session")
def no_real_runpod():
    """Points the clients at a loopback port that is held, but not listened on."""
    with socket.socket() as held, pytest.MonkeyPatch.context() as patch:
        held.bind(("127.0.0.1", 0))
        isolate(patch, url := f"http://127.0.0.1:{held.getsockname()[1]}")
        yield url
