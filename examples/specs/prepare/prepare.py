"""Turn raw logs into one row for each machine. The build runs: python prepare.py /input /output"""

import sys
from pathlib import Path

import pandas as pd

raw, output = Path(sys.argv[1], "raw"), Path(sys.argv[2])
heat = pd.read_csv(raw / "readings.csv").groupby("machine")["heat"]
failed = set(pd.read_csv(raw / "failures.csv")["machine"])

machines = pd.DataFrame({"mean_heat": heat.mean().round(2), "peak_heat": heat.max()})
machines["state"] = ["failed" if machine in failed else "working" for machine in machines.index]
machines = machines.sample(frac=1, random_state=0)  # with a seed, so that every build gives the same zip

machines.iloc[:90].to_csv(output / "train.csv")
machines.iloc[90:120].to_csv(output / "feedback.csv")
machines.iloc[120:].to_csv(output / "final.csv")
