# `autocodabench init spec classification` writes this spec with its made-up data.
spec: 1
title: Message topics
task: classification
submission: results  # or code
data:
  source: messages.jsonl  # or CSV, TSV, Parquet, xlsx
  id: id  # submissions carry it. Without this key, ids are made.
  target: topic
  text: [text]  # free text, as opposed to categories
split: {kind: stratified, feedback: 0.2, final: 0.2, seed: 1}  # a test set for each of two phases
metrics:  # the first one ranks
- name: macro F1
- name: accuracy
baseline:  # where the only input is text, a call gets a list of strings
  call: make_pipeline(TfidfVectorizer(), LogisticRegression())
