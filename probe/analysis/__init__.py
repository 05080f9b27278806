"""One module or package for each question. Each is loaded only when it is used."""

ANALYSES = {
    "fsa": ("probe.analysis.fsa", "Has the network become a finite-state machine?"),
    "dynamics": ("probe.analysis.dynamics", "Why does the network drift from its machine?"),
    "memory": ("probe.analysis.memory", "Does the network count, or keep a stack?"),
    "failure": ("probe.analysis.failure", "Which strategy explains the network's answers?"),
    "diagnostic": ("probe.analysis.diagnostic", "What can be read from the network's states?"),
    "geometry": ("probe.analysis.geometry", "How are the network's states laid out?"),
    "intervention": ("probe.analysis.intervention", "Does the network use what its states hold?"),
    "attention": ("probe.analysis.attention", "Where does the network's attention go?"),
    "attribution": ("probe.analysis.attribution", "Which input words does each output rest on?"),
}
"""Name → the module that defines `ANALYSIS`, and the question that it answers."""

MILESTONES = {
    "fsa": {
        "matches_task": ("The task's machine forms", "the extracted machine is the task's"),
        "solves_task": (
            "It generalises",
            "the network mostly keeps to the task's machine just past the trained lengths",
        ),
    },
    "memory": {
        "has_store": ("A counter or stack forms", "it answers as a counter or stack machine"),
    },
}
"""For `--epoch all`: name → a key that is true or false → the event, and the state after it.

Each of an analysis's milestones implies the one before.
"""
