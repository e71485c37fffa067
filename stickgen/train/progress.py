"""What a run has done so far, and its way into and out of a checkpoint."""

from dataclasses import asdict, dataclass, field

from torch import Tensor

from stickgen.train.module import FlowModule
from stickgen.train.resume import Checkpoint


@dataclass
class Progress:
    step: int = 0
    frames: int = 0
    seconds: float = 0.0  # Of earlier attempts, start-up included.
    train_seconds: float = 0.0
    curve: list[tuple[int, float, float]] = field(default_factory=list)  # Step, training loss, held-out loss.

    @property
    def best(self) -> tuple[int, float, float]:
        return min(self.curve, key=lambda point: point[2])

    @property
    def validations_since_best(self) -> int:
        return sum(step > self.best[0] for step, _, _ in self.curve)


def capture(module: FlowModule, best: list[Tensor], progress: Progress) -> Checkpoint:
    tensors = {"losses": module.losses}
    for name, values in (("weights", module.weights), ("average", module.average), ("best", best)):
        tensors |= {f"{name}.{index}": value for index, value in enumerate(values)}
    for index, moments in module.optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{index}.{name}": value for name, value in moments.items()}
    scaler = module.trainer.precision_plugin.state_dict()
    return Checkpoint(tensors, {**asdict(progress), "scaler": scaler})


def restore(module: FlowModule, checkpoint: Checkpoint) -> tuple[list[Tensor], Progress]:
    """The inverse of `capture`: sets the module, and returns the best weights and the progress."""
    tensors, saved = checkpoint.tensors, dict(checkpoint.progress)

    def group(name: str) -> list[Tensor]:
        return [tensors[f"{name}.{index}"].to(module.device, copy=True) for index in range(len(module.weights))]

    module.set_weights(group("weights"))
    module.average = group("average")
    module.losses.copy_(tensors["losses"])
    optimizer = module.optimizer.state_dict()
    for key, value in tensors.items():
        if key.startswith("optimizer."):
            _, index, name = key.split(".")
            optimizer["state"].setdefault(int(index), {})[name] = value.clone()
    module.optimizer.load_state_dict(optimizer)
    if scaler := saved.pop("scaler"):
        module.trainer.precision_plugin.load_state_dict(scaler)
    module.step = saved["step"]
    return group("best"), Progress(**saved)
