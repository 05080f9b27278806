"""What a `diagnostic` report says in words. Each sentence follows from a verdict."""

from collections import Counter
from collections.abc import Sequence

from probe.analysis.diagnostic import baselines, readers, splits
from probe.analysis.diagnostic.decoding import Decoded
from probe.analysis.diagnostic.measure import Diagnostic
from probe.analysis.diagnostic.verdicts import Verdict, is_high
from probe.analysis.tools.variables import StateOptions
from probe.errors import listing
from probe.results.statistics import Estimate, counted

CAVEAT = "Decodable does not mean used: `probe analyze intervention` tests that."
OPENINGS: dict[Verdict, str] = {
    "decodable": "Decodable, and clearly better than from {rivals}",
    "as-untrained": "Decodable, but about as well from an untrained network",
    "as-surface": "Decodable, but about as well from the last words or the position",
    "partly-decodable": "Partly decodable",
    "not-decodable": "Not decodable beyond the baselines",
    "cannot-tell": "Cannot tell from these inputs whether it beats the baselines",
}
IN_BRIEF: dict[Verdict, str] = {
    "decodable": "decodable",
    "as-untrained": "decodable about as well untrained",
    "as-surface": "decodable about as well from the last words or position",
    "partly-decodable": "partly decodable",
    "not-decodable": "not decodable beyond the baselines",
    "cannot-tell": "undecided",
}
DULL_RIVALS = {
    "majority": "chance",
    "position": "position alone",
    "word": "the word alone",
    "surface": "last words or position",
}
SHARED_METHOD = (
    f"Classes were read by logistic regression (scikit-learn; at most {readers.MOST_ITERATIONS} "
    f"iterations), and numbers by ridge regression. Scores are by {splits.FOLDS}-fold "
    f"cross-validation, stopped once {splits.ENOUGH_ROWS} rows of {splits.ENOUGH_INPUTS} inputs "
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
    rivals = "an untrained network, the last words or the position"
    if found.named_sites:
        source = f"the output of {listing(found.named_sites)}"
    else:
        source = "the top layer’s hidden state"
    scope = f"The scores are held-out, of a linear reader of {source}."
    return " ".join([*by_verdict(found, rivals), scope, CAVEAT])


def by_verdict(found: Diagnostic, rivals: str) -> list[str]:
    sentences = []
    for verdict, opening in OPENINGS.items():
        variables = [
            f"{name} ({_evidence(decoded)})"
            for name, decoded in found.variables.items()
            if decoded.verdict == verdict
        ]
        if variables:
            sentences.append(f"{opening.format(rivals=rivals)}: {listing(variables)}.")
    return sentences + [f"Not tested: {name}, as {cause}." for name, cause in found.skipped.items()]


def _evidence(decoded: Decoded) -> str:
    scores, chance = decoded.scores, decoded.scores["majority"]
    own = f"R² {scores['own']:z.2f}" if decoded.is_number else f"{scores['own']:.2f}"
    if decoded.verdict == "cannot-tell":
        own += f" on {counted(decoded.details['tested_inputs'], 'input')}"
    best = max(DULL_RIVALS, key=lambda name: round(scores[name], 2))  # the plainest, in a tie
    figures = [f"{DULL_RIVALS[best]} {scores[best]:.2f}"]
    if scores["untrained"] is not None:
        figures.append(f"untrained {_beside_chance(scores['untrained'], chance)}")
    evidence = f"{own}; {listing(figures)}"

    elsewhere = max(decoded.by_part, key=decoded.by_part.__getitem__, default=None)
    is_missed = not is_high(scores["own"], chance)
    if is_missed and elsewhere and is_high(decoded.by_part[elsewhere], chance):
        evidence += f"; but {decoded.by_part[elsewhere]:.2f} from {elsewhere}"
    return evidence


def _beside_chance(score: float, chance: float) -> str:
    """A score below chance comes of the split, and quoting it would make a gap look wider."""
    return f"{score:.2f}" if score > chance else "no better than chance"


def headline(runs: Sequence[Diagnostic]) -> str:
    seeds: dict[tuple[str, bool], list[Decoded]] = {}
    for found in runs:
        for name, decoded in found.variables.items():
            seeds.setdefault((name, decoded.is_number), []).append(decoded)
    sentences = [_over_seeds(name, each, len(runs)) for (name, _), each in seeds.items()]
    return " ".join([f"Over {len(runs)} networks:", *sentences, CAVEAT])


def _over_seeds(name: str, seeds: Sequence[Decoded], networks: int) -> str:
    def mean(key: str) -> Estimate:
        return Estimate.of_scores(each.scores[key] for each in seeds)

    verdicts = Counter(each.verdict for each in seeds).most_common()
    tally = listing(f"{IN_BRIEF[verdict]} in {count} of {networks}" for verdict, count in verdicts)
    measure = "R²" if seeds[0].is_number else "accuracy"
    untrained = _beside_chance(mean("untrained").mean, mean("majority").mean)
    return f"{name} is {tally} (held-out {measure} {mean('own')}, untrained {untrained})."


def method(options: StateOptions) -> str:
    return (
        f"States were taken from about {options.sample:,} tokens of {options.source} (seed "
        f"{options.seed}). {SHARED_METHOD} The same network was also read untrained. Withheld "
        "sets, and prefixes up to two complexities deeper than any in the data, were only tested "
        "on."
    )
