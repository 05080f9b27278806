"""A language model as an acceptor: a string is ruled out by its first unlikely token."""
