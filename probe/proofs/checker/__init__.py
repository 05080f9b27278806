"""Whether a certificate proves its claim. This and `weights.py` are all that must be trusted."""
