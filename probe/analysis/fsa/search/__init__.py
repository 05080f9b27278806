"""Ways to look for an input on which the network leaves a machine."""
