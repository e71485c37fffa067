"""What keeps the tests off the real service, and the stand-in honest."""

import ast
import json
import os
import sys

import pytest
from botocore.exceptions import ClientError

from stickgen.cloud import access, pod
from stickgen.cloud.account import Account
from stickgen.cloud.api import Api, Refused
from stickgen.cloud.settings import Seconds
from stickgen.cloud.store import Store
from tests.cloud.guard import shut_out
from tests.cloud.standin import spec
from tests.scratch import CHECKOUT, needs_shared, run


def test_with_keys_set_every_client_still_points_at_loopback(no_real_runpod, monkeypatch, tmp_path):
    for name in ("RUNPOD_API_KEY", "RUNPOD_S3_ACCESS_KEY_ID", "RUNPOD_S3_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "looks-real")
    assert no_real_runpod.startswith("http://127.0.0.1:")
    assert str(Api(Seconds()).http.base_url) == f"{no_real_runpod}/v2/"
    assert Store({"id": "v", "dataCenter": "EU-RO-1"}, "p", Seconds()).s3.meta.endpoint_url == no_real_runpod
    script = "from stickgen.cloud.access import *; print(api_url(), s3_url('EU-RO-1'))"
    assert run(tmp_path, sys.executable, "-c", script).stdout.split() == [no_real_runpod] * 2


def test_the_guard_drops_a_developers_keys_and_addresses(monkeypatch, no_real_runpod):
    for name in ("RUNPOD_API_KEY", "AWS_SECRET_ACCESS_KEY", "RUNPOD_WEBHOOK_GET_JOB", "RUNPOD_API_BASE_URL"):
        monkeypatch.setenv(name, "the developer's")
    shut_out(monkeypatch, no_real_runpod)
    assert "the developer's" not in os.environ.values()


def test_the_key_that_the_sdk_saved_is_found(tmp_path):
    (tmp_path / ".runpod").mkdir()
    (tmp_path / ".runpod/config.toml").write_text('[default]\napi_key = "saved"\n')
    script = "from stickgen.cloud.access import *; print(api_key())"
    assert run(tmp_path, sys.executable, "-c", script, HOME=str(tmp_path)).stdout.strip() == "saved"


def test_an_amazon_key_is_not_sent_to_runpod(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    for key, expected in (("AKIAEXAMPLE", None), ("user_1", ("user_1", "secret"))):
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
        assert access.s3_keys() == expected


def test_the_supervisor_needs_only_the_standard_library():
    imported = set()
    for file in (CHECKOUT / pod.__name__.replace(".", "/")).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    assert imported and {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


@needs_shared
def test_the_stand_in_holds_both_sides_to_the_spec(bench):
    with pytest.raises(Refused, match=r"422.*interruptible"):
        Account(bench.project).api.call("POST", "/pods", {"name": "a", "image": "b", "interruptible": True})
    bench.service.violations.clear()
    view = json.loads(json.dumps(bench.service.add_other_pod("a").view()))
    assert not spec.reply_errors("GET", "/v2/pods/a", 200, "application/json", view)
    assert spec.reply_errors("GET", "/v2/pods/a", 200, "application/json", {**view, "status": "DONE"})


def test_the_stand_ins_s3_refuses_what_runpods_does(bench):
    client, bucket = Account(bench.project).store.s3, {"Bucket": bench.volume.id}
    for call in (
        lambda: client.delete_objects(**bucket, Delete={"Objects": [{"Key": "a"}]}),
        lambda: client.get_bucket_location(**bucket),
        lambda: client.get_object_acl(**bucket, Key="a"),
        lambda: client.delete_bucket(**bucket),
    ):
        with pytest.raises(ClientError, match="NotImplemented"):
            call()
