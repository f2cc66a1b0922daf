"""Runs tasks on a Dask cluster. Only `batch/pools.py` calls into it, and only with `--scheduler`."""
