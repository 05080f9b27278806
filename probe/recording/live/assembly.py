"""Sort the spooled vectors into inputs and sides, and lay them out as `states.h5` has them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from probe.errors import ProbeError
from probe.models.sites import Side, Site, Sites
from probe.recording.alone import IS_PADDING
from probe.recording.live.refusals import called, no_states, unknown_sequences
from probe.recording.live.spool import Spool, Track
from probe.recording.live.submodules import Submodules
from probe.recording.live.tokens import Token, sequences
from probe.recording.trace import Trace, texts

BATCH_TOKENS = 20_000
SidedInput = dict[Side, list[Token]]


@dataclass(frozen=True)
class Assembly:
    examples: list[SidedInput]
    tracks: dict[Site, Track]
    left_out: list[str]
    """The submodules whose states belong to no side."""

    @cached_property
    def _has_fillers(self) -> bool:
        return any(token.is_filler for example in self.examples for token in example["encoder"])

    def batches(self) -> Iterator[list[SidedInput]]:
        batch, size = list[SidedInput](), 0
        for example in self.examples:
            batch.append(example)
            size += sum(map(len, example.values()))
            if size >= BATCH_TOKENS or example is self.examples[-1]:
                yield batch
                batch, size = [], 0

    def trace(self, batch: Sequence[SidedInput], spelt: Callable[[Token], str]) -> Trace:
        arrays = {}
        if self._has_fillers:
            arrays[IS_PADDING] = np.array([t.is_filler for each in batch for t in each["encoder"]])
        for side in batch[0]:
            rows = [example[side] for example in batch]
            tokens = [token for row in rows for token in row]
            arrays[f"{side}/tokens"] = texts([spelt(token) for token in tokens])
            arrays[f"{side}/offsets"] = np.cumsum([0, *map(len, rows)])
            own = {site: track for site, track in self.tracks.items() if site.side == side}
            arrays |= {site.name: track.read(tokens) for site, track in own.items()}
        return Trace(arrays, Sites.of(self.tracks))


def assembled(spool: Spool, submodules: Submodules) -> Assembly:
    states = [track for track in spool.tracks if track.is_state]
    if not states:
        raise no_states()
    lead = states[0]
    inputs = sequences(lead.rows)
    is_cut = any(sequence[0].before for sequence in inputs)
    if lead.heard or is_cut or not any(token.is_joined for token in lead.rows):
        raise unknown_sequences(lead)
    examples: list[SidedInput] = [{"encoder": sequence} for sequence in inputs]
    encoding = [track for track in _covering(states, inputs) if not track.heard]
    tracks = _with_sites(encoding, "encoder", submodules)

    others = (track for track in states if track.rows.keys().isdisjoint(lead.rows))
    if (decoder := next(others, None)) and (paired := _paired(inputs, decoder)):
        examples = paired
        decoding = _covering(states, [example["decoder"] for example in paired])
        tracks |= _with_sites(decoding, "decoder", submodules)

    kept = {track.owner for track in tracks.values()}
    if missing := submodules.named.keys() - kept:
        name = called(min(missing))
        raise ProbeError(f"In `sites`, {name} did not return a vector for each token.")
    layers = (track.owner for track in states if track.site.role == "hidden")
    return Assembly(examples, tracks, [name for name in dict.fromkeys(layers) if name not in kept])


def _covering(tracks: Sequence[Track], rows: Sequence[list[Token]]) -> list[Track]:
    needed = {token for row in rows for token in row}
    return [track for track in tracks if needed <= track.rows.keys()]


def _paired(inputs: Sequence[list[Token]], decoder: Track) -> list[SidedInput] | None:
    """If each output draws on just one input, and each input has an output."""
    index_of = {sequence[0]: index for index, sequence in enumerate(inputs)}
    pairs = []
    for output in sequences(decoder.rows):
        heard = (first for token in output for first in decoder.heard.get(token, ()))
        # Where both sides share an embedding, an output carries on from its input.
        sources = {output[0].first, *heard} & index_of.keys()
        if len(sources) != 1:
            return None
        pairs.append((index_of[sources.pop()], output))
    if len({index for index, _ in pairs}) != len(inputs):
        return None
    pairs.sort(key=lambda pair: pair[0])
    return [{"encoder": inputs[index], "decoder": output} for index, output in pairs]


def _with_sites(tracks: Sequence[Track], side: Side, submodules: Submodules) -> dict[Site, Track]:
    """Layers are counted in the order in which they ran."""
    owners = {track.owner for track in tracks}
    tracks = [track for track in tracks if not _is_a_mere_part(track, owners, submodules)]
    # Where nothing is known to be a layer, each of the rest counts as one.
    has_layers = any(track.site.role == "hidden" for track in tracks)
    found = {}
    layers = 0
    below: dict[tuple[str, int], int] = {}  # for each run of a submodule, the layers under it
    for track in tracks:
        site, is_recurrent = track.site, bool(track.site.module)
        prefix = submodules.prefix(track.owner, track.repeat, is_recurrent)
        if is_recurrent:
            site = replace(site, module="/".join(filter(None, (prefix, site.module))))
        else:
            is_layer = not (has_layers or site.part or track.owner in submodules.named)
            role = "hidden" if is_layer else site.role
            site = replace(site, module=prefix + site.part, part="", role=role)
        first = layers if site.role == "hidden" else max(0, layers - 1)
        layer = below.setdefault((track.owner, track.repeat), first) + site.layer
        causal = site.causal and track.is_causal
        found[replace(site, side=side, layer=layer, causal=causal, editable=False)] = track
        if site.role == "hidden":
            layers = max(layers, layer + 1)
    return found


def _is_a_mere_part(track: Track, owners: set[str], submodules: Submodules) -> bool:
    """Such as the attention inside a block whose own output is kept."""
    is_unsaid = not track.site.module and track.owner not in submodules.named
    return is_unsaid and any(track.owner.startswith(f"{owner}.") for owner in owners)
