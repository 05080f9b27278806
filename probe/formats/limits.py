"""How large a set of examples may be, whether it is read or drawn."""

MAX_EXAMPLES = 500_000
MAX_TOKENS = 2_000
MAX_VOCABULARY = 50_000
MAX_LENGTH = 500
"""Of the inputs that are drawn to train on."""
