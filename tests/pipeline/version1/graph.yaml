# The graph. Each stage lists the code, data and parameter keys that decide its result, and no more.
vars:
  - variants: [small, medium, large]

stages:
  ingest:
    cmd: stickgen stage ingest
    deps:
      - stickgen-version/motion-skeleton.py.txt
      - stickgen-version/motion-read.txt
      - stickgen-version/data.txt
      - data/raw
    params:
      - profiles.${profile}.ingest
    outs:
      - data/processed
    metrics:
      - metrics/ingest.json

  embed:
    cmd: stickgen stage embed
    deps:
      - stickgen-version/motion-skeleton.py.txt
      - stickgen-version/data-shards.py.txt
      - stickgen-version/text.txt
      - data/processed
    params:
      - profiles.${profile}.embed
    outs:
      - data/embedded
    metrics:
      - metrics/embed.json

  curate:
    cmd: stickgen stage curate
    deps:
      - stickgen-version/motion-skeleton.py.txt
      - stickgen-version/motion-features.py.txt
      - stickgen-version/motion-measures.py.txt
      - stickgen-version/data-shards.py.txt
      - stickgen-version/text-mirror.py.txt
      - stickgen-version/text-thesaurus.py.txt
      - stickgen-version/text-wording.py.txt
      - stickgen-version/curate.txt
      - data/processed
      - data/embedded
    params:
      - profiles.${profile}.curate
    outs:
      - data/curated/pretrain
      - data/curated/sft
      - data/curated/adapter_only
      - data/curated/dropped.json
    metrics:
      - metrics/curate.json

  pretrain:
    foreach: ${variants}
    do:
      cmd: stickgen stage pretrain@${item}
      deps:
        - stickgen-version/motion-skeleton.py.txt
        - stickgen-version/motion-features.py.txt
        - stickgen-version/data-shards.py.txt
        - stickgen-version/curate-clipset.py.txt
        - stickgen-version/model.txt
        - stickgen-version/train.txt
        - data/curated/pretrain
      params:
        - profiles.${profile}.model.${item}
        - profiles.${profile}.pretrain.${item}
      outs:
        - models/${item}/pretrain
      metrics:
        - metrics/pretrain-${item}.json
      plots:
        - metrics/pretrain-${item}.csv: {x: step, y: loss}

  sft:
    foreach: ${variants}
    do:
      cmd: stickgen stage sft@${item}
      deps:
        - stickgen-version/motion-skeleton.py.txt
        - stickgen-version/motion-features.py.txt
        - stickgen-version/data-shards.py.txt
        - stickgen-version/curate-clipset.py.txt
        - stickgen-version/model.txt
        - stickgen-version/train.txt
        - data/curated/sft
        - models/${item}/pretrain
      params:
        - profiles.${profile}.sft.${item}
      outs:
        - models/${item}/sft
      metrics:
        - metrics/sft-${item}.json
      plots:
        - metrics/sft-${item}.csv: {x: step, y: loss}

  lora:
    foreach: ${variants}
    do:
      cmd: stickgen stage lora@${item}
      deps:
        - stickgen-version/motion-skeleton.py.txt
        - stickgen-version/motion-features.py.txt
        - stickgen-version/data-shards.py.txt
        - stickgen-version/curate-clipset.py.txt
        - stickgen-version/model.txt
        - stickgen-version/train.txt
        - data/curated/pretrain
        - data/curated/sft
        - data/curated/adapter_only
        - models/${item}/pretrain
      params:
        - profiles.${profile}.lora.${item}
      outs:
        - models/${item}/lora
      metrics:
        - metrics/lora-${item}.json
      plots:
        - metrics/lora-${item}.csv: {x: step, y: loss}

  adapter:
    foreach: ${adapters}
    do:
      cmd: stickgen stage adapter@${key}
      deps:
        - stickgen-version/motion-skeleton.py.txt
        - stickgen-version/motion-features.py.txt
        - stickgen-version/data-shards.py.txt
        - stickgen-version/curate-clipset.py.txt
        - stickgen-version/model.txt
        - stickgen-version/train.txt
        - data/curated/pretrain
        - data/curated/sft
        - data/curated/adapter_only
        - models/${item.variant}/pretrain
      params:
        - adapters.${key}
      outs:
        - models/adapters/${key}
      metrics:
        - metrics/adapter-${key}.json
      plots:
        - metrics/adapter-${key}.csv: {x: step, y: loss}

  evaluator:
    cmd: stickgen stage evaluator
    deps:
      - stickgen-version/motion-skeleton.py.txt
      - stickgen-version/motion-features.py.txt
      - stickgen-version/data-shards.py.txt
      - stickgen-version/curate-clipset.py.txt
      - stickgen-version/model.txt
      - stickgen-version/train-batches.py.txt
      - stickgen-version/train-statistics.py.txt
      - stickgen-version/evaluate-evaluator.py.txt
      - data/curated/pretrain
    params:
      - profiles.${profile}.evaluator
    outs:
      - models/evaluator
    metrics:
      - metrics/evaluator.json

  evaluate:
    foreach: ${variants}
    do:
      cmd: stickgen stage evaluate@${item}
      deps:
        - stickgen-version/motion-skeleton.py.txt
        - stickgen-version/motion-features.py.txt
        - stickgen-version/motion-measures.py.txt
        - stickgen-version/motion-cleanup.py.txt
        - stickgen-version/motion-write.txt
        - stickgen-version/data-shards.py.txt
        - stickgen-version/curate-clipset.py.txt
        - stickgen-version/model.txt
        - stickgen-version/generate-sampler.py.txt
        - stickgen-version/generate-timeline.py.txt
        - stickgen-version/train-batches.py.txt
        - stickgen-version/train-statistics.py.txt
        - stickgen-version/evaluate.txt
        - data/curated/pretrain
        - models/evaluator
        - models/${item}/pretrain
        - models/${item}/sft
        - models/${item}/lora
      params:
        - profiles.${profile}.evaluate
      outs:
        - reports/${item}
      metrics:
        - metrics/evaluate-${item}.json

  report:
    cmd: stickgen stage report
    deps:
      - stickgen-version/motion-skeleton.py.txt
      - stickgen-version/sizing.py.txt
      - stickgen-version/cost.txt
      - stickgen-version/report.txt
      - runpod
      - metrics
      - data/curated/dropped.json
      - reports/small
      - reports/medium
      - reports/large
    params:
      - profile
      - profiles.${profile}
      - adapters
    outs:
      - reports/index.html
      - reports/cost.md
    metrics:
      - reports/cost.json
