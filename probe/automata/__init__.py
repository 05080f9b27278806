"""Moore machines: run, minimise, compare, sample from, write as DOT."""
