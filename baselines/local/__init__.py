"""Running a model in this process. `kv-ivf` and `kvpress` share all of it but the cache."""
