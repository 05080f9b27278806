"""Moore, counter and stack machines: run, minimise, compare, sample from, write as DOT."""
