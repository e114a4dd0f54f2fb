# `autocodabench init spec tagging` writes this spec with its made-up data.
spec: 1
title: People and places
task: tagging
submission: results  # or code
data:  # your own split, used as it is. Each line has a list of tokens, and a BIO tag for each.
  train: train.jsonl
  feedback: feedback.jsonl
  final: final.jsonl
  target: tags
metrics:  # the first one ranks
- name: span F1
- name: token accuracy
baseline: {name: most frequent tag}  # or {file: model.py}
