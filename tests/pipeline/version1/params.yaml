# docs/pipeline.md explains every key. Share values with YAML anchors (&name, *name).
version: 1
profile: quick

# Named LoRA adapters. Each becomes a stage adapter@NAME and a folder models/adapters/NAME. For example:
#   zombie: {variant: medium, sources: [zombie], rank: 8, alpha: 16, lr: 2.0e-3, batch_size: 32,
#            epochs: 20, min_steps: 400, max_steps: null, patience: 4, seed: 0}
adapters: {}

# How to use the machine. Changing these retrains nothing.
runtime:
  device: auto
  precision: auto
  compile: auto
  micro_batch: null
  activation_checkpointing: false
  checkpoint_seconds: 60

profiles:
  # A first run: the whole graph in 10 minutes on two cores.
  quick:
    ingest: &ingest {synthetic: if_empty, synthetic_takes: 900, window_seconds: 10, seed: 0}
    embed: &minilm {encoder: minilm, weights: sentence-transformers/all-MiniLM-L6-v2, rewordings: 4}
    curate: &curate
      limits: {min_travel: 0.02, max_leap: 0.15, max_jitter: 0.004, max_slide: 0.12, duplicate_distance: 0.002}
      mirror: true
      adapter_only: []
      val_share: 0.08
      test_share: 0.1
      sft_share: 0.75
      pretrain_balance: 0
      sft_balance: 0.5
    model: &stand_ins
      small: {width: 96, layers: 3, heads: 3, text_slots: 4, stand_in: true}
      medium: {width: 128, layers: 4, heads: 4, text_slots: 4, stand_in: true}
      large: {width: 160, layers: 4, heads: 5, text_slots: 4, stand_in: true}
    pretrain:
      small: &quick_pretrain
        {epochs: 0, min_steps: 1400, max_steps: null, batch_size: 32, lr: 2.0e-3, patience: null, seed: 0}
      medium: {<<: *quick_pretrain, min_steps: 500}
      large: {<<: *quick_pretrain, min_steps: 300}
    sft:
      small: {<<: *quick_pretrain, min_steps: 700, lr: 8.0e-4}
      medium: &quick_sft {<<: *quick_pretrain, min_steps: 100, lr: 2.0e-4, patience: 8}
      large: *quick_sft
    lora:
      small: &quick_lora {<<: *quick_sft, min_steps: 150, lr: 6.0e-4, rank: 8, alpha: 16, sources: []}
      medium: *quick_lora
      large: *quick_lora
    evaluator: {width: 64, steps: 300, batch_size: 32, seed: 0}
    evaluate: {max_clips: 64, seeds: 2, samples: 3}

  # Real results without a GPU.
  laptop:
    ingest: *ingest
    embed: {<<: *minilm, rewordings: 64}
    curate: &selective {<<: *curate, sft_share: 0.5}
    model: *stand_ins
    pretrain:
      small: &laptop_pretrain {<<: *quick_pretrain, min_steps: 3200}
      medium: *laptop_pretrain
      large: *laptop_pretrain
    sft:
      small: &laptop_sft {<<: *quick_sft, min_steps: 1200, lr: 8.0e-4, patience: 15}
      medium: *laptop_sft
      large: *laptop_sft
    lora:
      small: &laptop_lora {<<: *quick_lora, min_steps: 1000, lr: 1.0e-3, patience: 15, rank: 16, alpha: 32}
      medium: *laptop_lora
      large: *laptop_lora
    evaluator: {width: 128, steps: 1000, batch_size: 64, seed: 0}
    evaluate: {max_clips: 256, seeds: 3, samples: 6}

  # GPUs.
  full:
    ingest: {<<: *ingest, synthetic: never}
    embed: {encoder: clip, weights: openai, rewordings: 4}
    curate: *selective
    model:
      small: {width: 256, layers: 6, heads: 8, text_slots: 8, stand_in: false}
      medium: {width: 384, layers: 8, heads: 12, text_slots: 8, stand_in: false}
      large: {width: 512, layers: 10, heads: 16, text_slots: 8, stand_in: false}
    pretrain:
      small: &full_pretrain
        {epochs: 30, min_steps: 20000, max_steps: null, batch_size: 128, lr: 1.0e-3, patience: null, seed: 0}
      medium: {<<: *full_pretrain, epochs: 50}
      large: {<<: *full_pretrain, epochs: 100, batch_size: 256}
    sft:
      small: &full_sft {<<: *full_pretrain, epochs: 20, min_steps: 2000, lr: 1.0e-4, patience: 8}
      medium: *full_sft
      large: {<<: *full_sft, batch_size: 256}
    lora:
      small: &full_lora {<<: *full_sft, lr: 5.0e-4, rank: 16, alpha: 32, sources: []}
      medium: *full_lora
      large: {<<: *full_lora, batch_size: 256}
    evaluator: {width: 256, steps: 5000, batch_size: 128, seed: 0}
    evaluate: {max_clips: 1024, seeds: 3, samples: 6}
