# `autocodabench init spec regression` writes this spec with its made-up data.
spec: 1
title: Energy use of buildings
task: regression
submission: results  # or code
data:
  source: buildings.csv
  id: building  # submissions carry it. Without this key, ids are made.
  target: [heating, cooling]  # one column, or several
split: {kind: random, feedback: 0.2, final: 0.2, seed: 1}  # a test set for each of two phases
metrics:  # the first one ranks. These give the mean over the targets.
- name: MAE
- name: R2
baseline: {name: ridge regression}  # or {call: "..."}, or {file: model.py}
