"""One module or package for each question. Each is loaded only when it is used."""

ANALYSES = {
    "fsa": ("probe.analysis.fsa", "Has the network become a finite-state machine?"),
    "failure": ("probe.analysis.failure", "Which strategy explains the network's answers?"),
    "diagnostic": ("probe.analysis.diagnostic", "What can be read from the network's states?"),
    "geometry": ("probe.analysis.geometry", "How are the network's states laid out?"),
    "intervention": ("probe.analysis.intervention", "Does the network use what its states hold?"),
    "attention": ("probe.analysis.attention", "Where does the decoder look?"),
    "attribution": ("probe.analysis.attribution", "Which input words does each output rest on?"),
}
"""Name → the module that defines `ANALYSIS`, and the question that it answers."""
