import pytest

from stickgen.bench.run import benchmark
from stickgen.model.settings import Shape
from stickgen.train.settings import Runtime


def test_the_benchmark_compares_networks_of_one_size():
    figures = benchmark(Shape(False, 64, 1, 2, 2), 32, Runtime(device="cpu"), batch_size=2, steps=2)
    assert figures["baseline_parameters"] == pytest.approx(figures["parameters"], rel=0.02)
    speedup = figures["train_frames_per_s"] / figures["baseline_train_frames_per_s"]
    assert figures["train_speedup"] == pytest.approx(speedup, rel=0.02)
    assert min(figures["sample_seconds"], figures["baseline_sample_seconds"], figures["flops_per_s"]) > 0
    assert 0 < figures["data_wait_share"] < 1
