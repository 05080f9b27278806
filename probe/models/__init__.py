"""Cells, the classifier, the encoder-decoder and attention."""
