"""Why tokens or states could not be established, and which argument would supply them."""

from probe.errors import ProbeError, listing
from probe.recording.live.spool import Track

SAY_TOKENS = (
    "Tokens are followed from an embedding or from one-hot vectors, inside the `with` block. If "
    'several embeddings are combined, name the tokens\' own with `embedding="NAME"`. For vectors '
    "that are made in another way, call `recorder.reads(vectors, tokens)` before they are read."
)


def called(owner: str) -> str:
    return f"the submodule {owner!r}" if owner else "the model"


def unknown_tokens(owner: str) -> ProbeError:
    return ProbeError(
        f"probe cannot tell which token {called(owner)} reads at each step. {SAY_TOKENS}"
    )


def unknown_order() -> ProbeError:
    return ProbeError(
        "The model reorders its batch, and probe cannot tell which order these labels are in. Call "
        "it as `model(ids)`, with a tensor of ids, and put the rows of its result back in their "
        "order. Or sort the inputs and their labels yourself, so that it leaves them as they are."
    )


def no_states() -> ProbeError:
    return ProbeError(
        "No submodule gave a state for each token. Name one that holds the state with "
        '`sites=["NAME"]`; if none does, pass the state through an nn.Identity, and name that. '
        f"Or else the tokens were lost on the way. {SAY_TOKENS}"
    )


def unknown_sequences(lead: Track) -> ProbeError:
    """For the first state, when it rests on more than a known sequence of tokens."""
    heard = (first for firsts in lead.heard.values() for first in firsts)
    tables = {token.table for token in (*lead.rows, *heard)} - {None}
    if len(tables) > 1:
        return ProbeError(
            f"The states of {called(lead.owner)} rest on several kinds of token, from "
            f'{listing(sorted(map(repr, tables)))}. Name the one to store with `embedding="NAME"`.'
        )
    return ProbeError(
        f"probe cannot tell which tokens make up each input of {called(lead.owner)}, or in what "
        "order. If each row of the ids is a whole input, give `batch_first=True`; if each column "
        "is, `batch_first=False`."
    )
