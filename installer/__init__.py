"""What `make.py` installs with. It runs first, so it uses only the standard library."""
