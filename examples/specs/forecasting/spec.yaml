# `autocodabench init spec forecasting` writes this spec with its made-up data.
spec: 1
title: Daily sales
task: forecasting
submission: results  # or code
data:
  source: sales.csv
  time: day
  group: shop  # tells the series apart. Leave it out if there is one.
  season: 7  # rows of a series
  target: sold
split:
  kind: temporal
  train: {to: 2024-03-24}
  feedback: {from: 2024-03-25, to: 2024-04-07}
  final: {from: 2024-04-08}
metrics:  # the first one ranks. Each is computed for each series, and the mean is the score.
- name: MASE
- name: sMAPE
baseline: {name: seasonal naive}
trivial: {name: naive}
