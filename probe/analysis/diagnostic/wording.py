"""What a `diagnostic` report says in words. Each sentence follows from a verdict."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from probe.analysis.diagnostic import baselines, folds, readers
from probe.analysis.diagnostic.decoding import Decoded
from probe.analysis.diagnostic.measure import Diagnostic
from probe.analysis.diagnostic.verdicts import Verdict, is_high
from probe.analysis.tools.phrases import interval_of
from probe.analysis.tools.variables import StateOptions
from probe.errors import listing
from probe.results.rounding import decimal
from probe.results.statistics import Estimate, counted, joined

CAVEAT = "What can be read need not be used: `probe analyze intervention` tests that."
CLAIMS: dict[Verdict, str] = {
    "decodable": "can be read from the states, and clearly better than from {rivals}",
    "as-untrained": "can be read from the states, but about as well from an untrained network's",
    "as-surface": "can be read from the states, but about as well from the last words or position",
    "partly-decodable": "can be read from the states only in part",
    "not-decodable": (
        "cannot be read from the states clearly better than by guessing from the last words or "
        "position"
    ),
    "cannot-tell": "may or may not be readable from the states, as these inputs do not settle it",
}
RIVALS = "an untrained network, the last words or the position"
DULL_RIVALS = {
    "majority": "chance",
    "position": "position alone",
    "word": "the word alone",
    "surface": "last words or position",
}
SHARED_METHOD = (
    f"Classes were read by logistic regression (scikit-learn; at most {readers.MOST_ITERATIONS} "
    f"iterations), and numbers by ridge regression. Scores are by {folds.FOLDS}-fold "
    f"cross-validation, stopped once {folds.ENOUGH_ROWS} rows of {folds.ENOUGH_INPUTS} inputs "
    "had been tested if those gave a verdict. Folds were split by input, keeping together inputs "
    "with the same long opening, and each distinct prefix counted once. Each reader’s scale "
    f"(shared by all units, partly whitened or whitened) and penalty ({readers.WEAK:g}, "
    f"{readers.USUAL:g} or {readers.STRONG:g}) were chosen on one in {readers.VALIDATION_PARTS} of "
    "its training inputs. "
    "Baselines are the commonest class or the mean, shuffled labels, a control task keyed on the "
    "word, and tables that look the label up by the position, by the last 1 to "
    f"{baselines.MOST_WORDS} words, or by the last word and the position. Gains over them were "
    "tested in pairs, with standard errors clustered by input. Description length is that of the "
    "online code."
)


def finding(found: Diagnostic) -> str:
    return " ".join([*about_variables(found, RIVALS), CAVEAT])


def about_variables(found: Diagnostic, rivals: str) -> list[str]:
    """What can be read, best first; then the scores; then what was not tested."""
    sentences, scores = [], []
    for verdict, claim in CLAIMS.items():
        own = {name: each for name, each in found.variables.items() if each.verdict == verdict}
        if own:
            sentences.append(f"The {_variables(own)} {claim.format(rivals=rivals)}.")
            scores += [_scores(name, decoded) for name, decoded in own.items()]
    sentences.append(f"On held-out inputs, a linear reader of {found.source} has {joined(scores)}.")
    sentences += _read_elsewhere(found)
    sentences += [f"“{name}” was not tested ({cause})." for name, cause in found.skipped.items()]
    return sentences


def _variables(names: Collection[str]) -> str:
    noun = "variable" if len(names) == 1 else "variables"
    return f"{noun} {joined(f'“{name}”' for name in names)}"


def _scores(name: str, decoded: Decoded) -> str:
    scores = decoded.scores
    own = f"{decoded.measure} {decimal(scores['own'])} for “{name}”"
    if decoded.verdict == "cannot-tell":
        own += f" on {counted(decoded.details['tested_inputs'], 'input')}"
    best = max(DULL_RIVALS, key=lambda rival: round(scores[rival], 2))  # the plainest, in a tie
    controls = [f"{DULL_RIVALS[best]} {decimal(scores[best])}"]
    if scores["untrained"] is not None:
        controls.append(f"untrained {_beside_chance(scores['untrained'], scores['majority'])}")
    return f"{own} ({listing(controls)})"


def _read_elsewhere(found: Diagnostic) -> Iterator[str]:
    """Where the top layer's hidden state scores low, and another part high."""
    for name, decoded in found.variables.items():
        by_part, chance = decoded.by_part, decoded.scores["majority"]
        best = max(by_part, key=by_part.__getitem__, default=None)
        if best and is_high(by_part[best], chance) and not is_high(decoded.scores["own"], chance):
            yield f"But “{name}” can be read from {best}, with {decimal(by_part[best])}."


def _beside_chance(score: float, chance: float) -> str:
    """A score below chance comes of the split, and quoting it would make a gap look wider."""
    return decimal(score) if score > chance else "no better than chance"


def headline(runs: Sequence[Diagnostic]) -> str:
    seeds: dict[tuple[str, str], list[Decoded]] = defaultdict(list)
    for found in runs:
        for name, decoded in found.variables.items():
            seeds[name, decoded.measure].append(decoded)
    sentences = []
    for verdict, claim in CLAIMS.items():
        by_count = defaultdict(list)
        for (name, _), own in seeds.items():
            if count := sum(each.verdict == verdict for each in own):
                by_count[count].append(name)
        sentences += [
            f"In {count} of {len(runs)} networks, the {_variables(names)} "
            f"{claim.format(rivals=RIVALS)}."
            for count, names in sorted(by_count.items(), reverse=True)
        ]
    scores = "; ".join(_scores_over_seeds(name, own) for (name, _), own in seeds.items())
    return " ".join([*sentences, f"On held-out inputs, a linear reader has {scores}.", CAVEAT])


def _scores_over_seeds(name: str, seeds: Sequence[Decoded]) -> str:
    def mean(key: str) -> Estimate:
        return Estimate.of_scores(each.scores[key] for each in seeds)

    untrained = _beside_chance(mean("untrained").mean, mean("majority").mean)
    own = f"{decimal(mean('own').mean)} for “{name}”{interval_of(mean('own'))}"
    return f"{seeds[0].measure} {own}, untrained {untrained}"


def method(options: StateOptions) -> str:
    return (
        f"States were taken from about {options.sample:,} tokens of {options.source} (seed "
        f"{options.seed}). {SHARED_METHOD} The same network was also read untrained. Withheld "
        "sets, and prefixes up to two complexities deeper than any in the data, were only tested "
        "on."
    )
