"""Moore machines: run, minimise, compare, sample from, read and write as DOT."""
