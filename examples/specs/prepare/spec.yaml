# `autocodabench init spec prepare` writes this spec with its made-up data.
spec: 1
title: Machine failures
task: classification
submission: code  # or results
data:
  prepare: prepare.py  # runs in the image, reads this folder, and writes the three tables below
  train: train.csv
  feedback: feedback.csv
  final: final.csv
  id: machine
  target: state
  positive: failed
metrics:  # the first one ranks. It needs probabilities, so models give those.
- name: ROC AUC
- name: accuracy
baseline: {name: logistic regression}
