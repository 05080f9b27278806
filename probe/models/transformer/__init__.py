"""The Transformer family: positions, attention, layers, and the three kinds of network."""
