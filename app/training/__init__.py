"""Training features on annotated clips. Only `config` and `pairs` can be imported without torch."""
