"""The real stages at toy size on the stand-in's pods, and the serverless worker on the model that comes home."""

import base64
import io
import json
import os
import runpy
import sys

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from PIL import Image

from stickgen.cost.graph import read_graph
from tests.scratch import CHECKOUT, repro, run, shrink, toy_project

HANDLER = CHECKOUT / "runpod" / "handler.py"


def on_cpu_pods(bench):
    """With the real torch, which has no GPU here, and the text encoder that the other tests fetched."""
    bench.configure({f"tiers.{tier}.gpus": [] for tier in ("small", "medium", "large")} | {"pod.seconds.poll": 0.5})
    bench.service.image_layers = []
    bench.service.image_environment |= {name: value for name, value in os.environ.items() if name.startswith("HF_HUB")}
    bench.service.image_environment["HF_HUB_CACHE"] = HF_HUB_CACHE
    return bench


def serve(folder, request, check=True):
    return run(folder, sys.executable, HANDLER, "--test_input", json.dumps({"input": request}), check=check)


def test_the_whole_graph_runs_remotely_and_its_model_is_served(bench_for, tmp_path):
    bench = on_cpu_pods(bench_for(toy_project(tmp_path / "toy")))
    with (bench.root / "stickgen/cli/main.py").open("a") as source:
        source.write('\nprint("an uncommitted edit")\n')
    assert "] an uncommitted edit" in bench.stickgen("run", "--yes")
    remote = [name for name in read_graph(bench.project) if name != "report"]
    assert bench.attempts() == [(name, "done") for name in remote] and len(bench.pods()) == 1
    bench.assert_settled()
    assert repro(bench.root) == []
    assert "paid" in (bench.root / "reports/cost.md").read_text().lower()

    said = serve(bench.root, {"prompt": "a person waves", "seconds": 1, "steps": 2}).stdout
    assert "completed successfully" in said and "'format': 'gif', 'frames': 25" in said
    # The SDK shortens what it prints, so the picture itself is asked for directly.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STICKGEN_MODEL", str(bench.root / "models/small/lora"))
        reply = runpy.run_path(HANDLER)["handler"]({"input": {"prompt": "a person waves", "seconds": 1, "steps": 2}})
    assert Image.open(io.BytesIO(base64.b64decode(reply["data"]))).format == "GIF"


def test_a_project_made_by_init_sends_the_installed_package(bench_for, tmp_path):
    run(tmp_path, "stickgen", "init", "mine")
    shrink(tmp_path / "mine")
    bench = on_cpu_pods(bench_for(tmp_path / "mine"))
    command = "python3 -c 'import stickgen; print(stickgen.__file__)' && stickgen stage ingest"
    graph = bench.root / "dvc.yaml"
    graph.write_text(graph.read_text().replace("cmd: stickgen stage ingest", f"cmd: {command}"))
    assert "/project/.stickgen/package/stickgen/__init__.py" in bench.stickgen("run", "ingest", "--yes")
    assert "ingest" not in bench.stale() and (bench.root / "data/processed/manifest.json").exists()
    bench.assert_settled()


def test_the_worker_fails_a_bad_job_with_its_reason(tmp_path):
    done = serve(tmp_path, {"prompt": "a person waves", "seconds": 1e9}, check=False)
    assert done.returncode == 1 and "input.seconds must be a number from 1 to 30" in done.stdout


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("a person waves", "input.prompt must be"),
        ({"prompt": " "}, "input.prompt must be"),
        ({"prompt": "x" * 501}, "input.prompt must be"),
        ({"prompt": ["a", "b"]}, "input.prompt must be"),
        ({"prompt": "x", "seconds": float("nan")}, "input.seconds must be"),
        ({"prompt": "x", "seconds": "4"}, "input.seconds must be"),
        ({"prompt": "x", "seed": True}, "input.seed must be a whole number"),
        ({"prompt": "x", "steps": 101}, "input.steps must be a whole number"),
        ({"prompt": "x", "format": "../gif"}, "input.format must be one of gif"),
        ({"prompt": "x", "camera": {}}, "input.camera must be one of"),
        ({"prompt": "x", "second": 2}, "Did you mean `seconds`?"),
    ],
)
def test_the_workers_inputs_are_bounded(request_, words):
    assert words in runpy.run_path(HANDLER)["handler"]({"input": request_})["error"]
