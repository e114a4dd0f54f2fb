# `autocodabench init spec custom` writes this spec with its made-up data.
spec: 1
title: Bursts in signals
task: custom  # only your own code knows what a target means
submission: code  # or results
data:
  source: signals.jsonl
  target: burst  # any JSON value. For a file, also list this column under `files`.
split: {kind: random, feedback: 0.2, final: 0.2, seed: 1}  # a test set for each of two phases
metrics:  # intervals.py ships too, because metric.py imports it
- {key: overlap, file: metric.py, function: mean_overlap, better: higher}
baseline: {file: model.py}
trivial: {file: whole_signal.py}
