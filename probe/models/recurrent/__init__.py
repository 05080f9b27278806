"""The recurrent family: cells, the classifier, the encoder-decoder and its attention."""
