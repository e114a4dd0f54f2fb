# `autocodabench init spec images` writes this spec with its made-up data.
spec: 1
title: Shapes
task: classification
submission: code  # or results
data:
  source: shapes  # a sub-folder for each class. The files ship under names that tell nothing.
split: {kind: stratified, feedback: 0.2, final: 0.2, seed: 1}  # a test set for each of two phases
metrics:  # the first one ranks
- name: accuracy
baseline:  # a call gets the pixels, flattened and unscaled, so the images must have one size
  call: KNeighborsClassifier(n_neighbors=3)
