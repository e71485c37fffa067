"""Compare the CPU time of a `stickgen generate` command with that of importing torch and sampling.

python benchmarks/startup.py [MODEL]
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time

import stickgen

PROMPT, ROUNDS = "a person walks forward", 5


def cpu_seconds(*arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(name="starter"):
    model = stickgen.load(name, device="cpu")
    model.generate(PROMPT)
    started = time.process_time()
    model.generate(PROMPT)
    sampling = time.process_time() - started
    with tempfile.TemporaryDirectory() as folder:
        generate = ["-m", "stickgen", "generate", PROMPT, "--model", name, "--device", "cpu", "--out"]
        commands = {"torch": ["-c", "import torch"]}
        commands |= {kind: [*generate, f"{folder}/a{kind}"] for kind in (".gif", ".glb", ".bvh", ".npy")}
        rounds = [{kind: cpu_seconds(*command) for kind, command in commands.items()} for _ in range(ROUNDS)]
    seconds = {kind: statistics.median(row[kind] for row in rounds) for kind in commands}
    bare = seconds.pop("torch")
    print(f"import torch {bare:.2f} s, sampling {sampling:.2f} s")
    for kind, spent in seconds.items():
        print(f"{kind} {spent:.2f} s, {spent / (bare + sampling):.2f} times their sum")


if __name__ == "__main__":
    main(*sys.argv[1:])
