"""Makes runs of networks that were trained elsewhere."""
