"""Many sources at once: which ones, and where their work is done, on this machine's cores or on a cluster."""
