"""`--epoch all`: any analysis, put to every epoch that a run has kept."""
