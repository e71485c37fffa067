"""The project's folder on the network volume, through RunPod's S3 API."""

import json
import shutil
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from stickgen.cloud.access import USER_AGENT, Unreachable, s3_keys, s3_url
from stickgen.cloud.pod.listing import md5, object_key
from stickgen.cloud.settings import Seconds
from stickgen.errors import StickgenError

T = TypeVar("T")
R = TypeVar("R")
THREADS = 8
TRIES = 3
PART_BYTES = 64 << 20  # RunPod takes at most 500 MB at a time.
VOLUME_FULL = "The network volume is full. `stickgen volume grow GB` or `stickgen volume clean` makes room."
SIGNS_OF_FULL = ("quota", "no space", "insufficientstorage", "insufficient storage", "(507)")


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for the queue.


class Store:
    def __init__(self, volume: dict[str, Any], prefix: str, seconds: Seconds) -> None:
        if not (keys := s3_keys()):
            raise StickgenError(
                "There are no S3 keys for the volume. Make a pair in RunPod's console (Settings, S3 API Keys), "
                "and set RUNPOD_S3_ACCESS_KEY_ID and RUNPOD_S3_SECRET_ACCESS_KEY."
            )
        self.bucket, self.prefix, self.pause = volume["id"], prefix, seconds.poll
        self.region, self.url = volume["dataCenter"], s3_url(volume["dataCenter"])
        self.secret = keys[1]
        self._sizes: dict[str, int] = {}
        config = Config(
            retries={"mode": "standard", "max_attempts": 10},
            read_timeout=600,  # Joining a large file's parts is slow.
            max_pool_connections=4 * THREADS,
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            s3={"addressing_style": "path"},
            user_agent_extra=USER_AGENT,
        )
        self.s3 = boto3.client(
            "s3", endpoint_url=self.url, region_name=self.region, config=config,
            aws_access_key_id=keys[0], aws_secret_access_key=keys[1],
        )  # fmt: skip

    def _ask(self, key: str, request: Callable[..., R]) -> R | None:
        """Call `request` with the object's address. None if there is no such object.

        RunPod also cuts replies short and denies access by mistake, which boto3 does not retry.
        """
        for attempt in range(TRIES):
            time.sleep(self.pause * bool(attempt))
            try:
                return request(Bucket=self.bucket, Key=f"{self.prefix}/{key}")
            except (ClientError, BotoCoreError, Boto3Error) as error:
                status = (getattr(error, "response", None) or {}).get("ResponseMetadata", {}).get("HTTPStatusCode")
                complaint = str(error)
            if status in (404, 416):
                return None
            if status == 507 or any(sign in complaint.lower() for sign in SIGNS_OF_FULL):
                raise StickgenError(VOLUME_FULL)
        if status in (401, 403):
            raise StickgenError(
                f"Volume {self.bucket} refused the S3 keys. Check RUNPOD_S3_ACCESS_KEY_ID, "
                "RUNPOD_S3_SECRET_ACCESS_KEY and this machine's clock."
            )
        raise Unreachable(f"Volume {self.bucket} did not answer for {key}: {complaint.rstrip('.')}.")

    def read(self, key: str, start: int = 0) -> bytes:
        """From byte `start` on; empty if there is no such object."""

        def get(**address: str) -> bytes:
            reply = self.s3.get_object(**address, **({"Range": f"bytes={start}-"} if start else {}))
            return reply["Body"].read()[0 if reply.get("ContentRange") else start :]

        return self._ask(key, get) or b""

    def read_json(self, key: str) -> dict[str, Any] | None:
        try:
            return json.loads(self.read(key))
        except ValueError:
            return None

    def write(self, key: str, content: bytes) -> None:
        self._ask(key, partial(self.s3.put_object, Body=content))

    def size(self, key: str) -> int | None:
        return (self._ask(key, self.s3.head_object) or {}).get("ContentLength")

    def delete(self, key: str) -> None:
        self._ask(key, self.s3.delete_object)  # RunPod has no DeleteObjects.

    def sizes(self) -> dict[str, int]:
        """Every file of the project. Slow on a large volume, so runs fetch by known key instead."""

        def list_all(Bucket: str, Key: str) -> dict[str, int]:
            pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=Bucket, Prefix=Key)
            return {item["Key"].removeprefix(Key): item["Size"] for page in pages for item in page.get("Contents", [])}

        return {key: size for key, size in (self._ask("", list_all) or {}).items() if key and not key.endswith("/")}

    def object_size(self, content_hash: str) -> int | None:
        if content_hash not in self._sizes and (size := self.size(object_key(content_hash))) is not None:
            self._sizes[content_hash] = size
        return self._sizes.get(content_hash)

    def upload(self, file: Path, key: str) -> None:
        """RunPod has been seen to accept an upload and not keep it."""
        config = TransferConfig(multipart_threshold=PART_BYTES, multipart_chunksize=PART_BYTES, max_concurrency=4)
        size = file.stat().st_size
        for _ in range(TRIES):
            if size < PART_BYTES:
                self.write(key, file.read_bytes())
            else:
                self._ask(key, partial(self.s3.upload_file, str(file), Config=config))
            if self.size(key) == size:
                return
            time.sleep(self.pause)
        raise StickgenError(f"Volume {self.bucket} did not keep {file} in {TRIES} tries. Is it full?")

    def download(self, content_hash: str, target: Path, label: str) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".partial-{time.time_ns()}-{target.name}")

        def get(**address: str) -> None:
            with scratch.open("wb") as file:
                shutil.copyfileobj(self.s3.get_object(**address)["Body"], file, 1 << 20)

        try:
            for _ in range(TRIES):
                self._ask(object_key(content_hash), get)
                if md5(scratch) == content_hash:
                    scratch.chmod(0o444)
                    scratch.replace(target)
                    return
                time.sleep(self.pause)
        finally:
            scratch.unlink(missing_ok=True)
        raise StickgenError(f"{label} arrived from the volume damaged or not at all, {TRIES} times.")
