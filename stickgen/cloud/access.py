"""Where RunPod is, and the keys to it. Keys come from the environment or the SDK's file, and are never stored."""

import os
from pathlib import Path

from stickgen import __version__
from stickgen.errors import StickgenError

USER_AGENT = f"stickgen/{__version__}"


class Unreachable(StickgenError):
    """RunPod gave no usable answer, so what was asked may or may not have happened."""


def api_url() -> str:
    return (os.environ.get("RUNPOD_API_BASE_URL") or "https://api.runpod.io").rstrip("/")


def s3_url(data_center: str) -> str:
    return os.environ.get("RUNPOD_S3_BASE_URL") or f"https://s3api-{data_center.lower()}.runpod.io"


def api_key() -> str | None:
    key = _variable("RUNPOD_API_KEY")
    if not key and (Path.home() / ".runpod" / "config.toml").is_file():
        import runpod  # Takes a second.

        saved = runpod.get_credentials()  # type: ignore[attr-defined]  # mypy takes the runpod/ folder for the SDK.
        key = str((saved or {}).get("api_key", "")).strip()
    return _checked(key, "The RunPod API key") or None


def s3_keys() -> tuple[str, str] | None:
    """DVC reads the AWS names, so they serve too when they hold RunPod's kind of key."""
    access, secret = _variable("RUNPOD_S3_ACCESS_KEY_ID"), _variable("RUNPOD_S3_SECRET_ACCESS_KEY")
    if not access and _variable("AWS_ACCESS_KEY_ID").startswith("user_"):
        access, secret = _variable("AWS_ACCESS_KEY_ID"), _variable("AWS_SECRET_ACCESS_KEY")
    return (_checked(access, "The S3 access key"), secret) if access and secret else None


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _checked(key: str, label: str) -> str:
    # An HTTP library would quote such a key in its error.
    if not (key.isascii() and key.isprintable()):
        raise StickgenError(f"{label} holds a line break or a character outside ASCII. Copy it again.")
    return key
