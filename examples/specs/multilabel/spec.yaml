# `autocodabench init spec multilabel` writes this spec with its made-up data.
spec: 1
title: Flavours of dishes
task: multilabel
submission: results  # or code
data:
  source: dishes.csv
  target: tags  # an empty cell is no tag
  separator: "|"  # a space, if you leave this out
split: {kind: random, feedback: 0.2, final: 0.2, seed: 1}  # a test set for each of two phases
metrics:  # the first one ranks. They get 0/1 matrices, with the tags in sorted order.
- name: micro F1
- name: Hamming loss
baseline: {call: "RandomForestClassifier(n_estimators=30, random_state=0)"}  # fitted on that matrix
