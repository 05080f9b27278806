"""For each analysis, a module whose `trial(rng)` puts it to one generated network and judges it."""
