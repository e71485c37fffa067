"""The reference plan: what the Stick-Gen family was budgeted at in December 2024."""

PRICES = "runpod-2024-12"
_A4000, _A5000, _A100 = "NVIDIA RTX A4000", "NVIDIA RTX A5000", "NVIDIA A100-PCIE-40GB"

# Card and hours. The plan has none for ingest, evaluation or the report.
HOURS = {
    "embed": (_A4000, 4),
    "curate": (_A4000, 2),
    "pretrain@small": (_A4000, 12),
    "sft@small": (_A4000, 8),
    "lora@small": (_A4000, 5),
    "pretrain@medium": (_A5000, 50),
    "sft@medium": (_A5000, 15),
    "lora@medium": (_A5000, 8),
    "pretrain@large": (_A100, 100),
    "sft@large": (_A100, 30),
    "lora@large": (_A100, 15),
}
STORAGE_GB = {"raw": 92, "processed": 24, "embedded": 17, "checkpoints": 4, "other": 3.5}
