# `autocodabench init spec ranking` writes this spec with its made-up data.
spec: 1
title: Search results
task: ranking
submission: results  # or code
data:
  source: results.csv  # a row for each result of each query
  group: query
  target: relevance  # higher is more relevant, and 0 is not at all
split: {kind: grouped, feedback: 0.2, final: 0.2, seed: 1}  # no query is in two sets
metrics:  # the first one ranks. Each is computed for each query, and the mean is the score.
- name: NDCG@5
- name: MAP
- name: MRR
baseline: {call: Ridge()}  # its predictions order the rows of a query
