"""One Prefect flow to a file, each reading like its procedure. run.py is the command line."""
