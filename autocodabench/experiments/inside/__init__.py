"""Programs that run inside an experiment's containers: standard library only, Python 3.7 and newer."""
