"""A model in this process: what `kv-ivf` and `kvpress` share, so that only the cache differs."""
