# `autocodabench init spec segmentation` writes this spec with its made-up data.
spec: 1
title: Bright spots
task: segmentation
submission: results  # or code
data:
  source: spots.csv  # its paths start from this folder
  files: [image]
  target: mask  # a grey or palette PNG: 0 is the background, and each other value is a class
split: {kind: random, feedback: 0.2, final: 0.2, seed: 1}  # a test set for each of two phases
metrics:  # the first one ranks. Each is computed for each image, and the mean is the score.
- name: Dice
- name: IoU
baseline: {name: brightness}  # or {file: model.py}
