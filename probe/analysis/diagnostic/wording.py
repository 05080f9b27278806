"""What a `diagnostic` report says in words. Each sentence follows from a verdict."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from probe.analysis.diagnostic import baselines, folds, readers
from probe.analysis.diagnostic.decoding import Decoded
from probe.analysis.diagnostic.measure import Diagnostic
from probe.analysis.diagnostic.verdicts import Verdict, is_high
from probe.analysis.tools.phrases import interval_of
from probe.analysis.tools.variables import StateOptions
from probe.errors import listing
from probe.results.rounding import decimal
from probe.results.statistics import Estimate
from probe.results.wording import all_of, counted, joined

MOST_IN_FULL = 3
"""With more variables than this, a finding leaves their scores to the tables."""
BETTER = "clearly better than from {}"
THE_REST = "The report's tables give every variable's verdict and scores."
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
    if len(found.variables) > MOST_IN_FULL:
        return _in_brief(found, rivals)
    sentences, scores = [], []
    for verdict, claim in CLAIMS.items():
        if own := _with_verdict(found, verdict):
            sentences.append(f"The {_variables(own)} {claim.format(rivals=rivals)}.")
            scores += [_scores(name, decoded) for name, decoded in own.items()]
    sentences.append(f"On held-out inputs, a linear reader of {found.source} has {joined(scores)}.")
    for name, part in _read_elsewhere(found).items():
        decoded = found.variables[name]
        score = f"{decoded.measure} {decimal(decoded.by_part[part])}"
        sentences.append(f"But “{name}” can be read from {part}, with {score}.")
    sentences += [f"“{name}” was not tested ({cause})." for name, cause in found.skipped.items()]
    return sentences


def _in_brief(found: Diagnostic, rivals: str) -> list[str]:
    """Only what can be read. The table has the rest."""
    reader, better = f"A linear reader of {found.source}", BETTER.format(rivals)
    if clear := _with_verdict(found, "decodable"):
        sentences = [f"{reader} reads {_quoted(clear)} well, and {better}."]
    else:
        sentences = ["No variable stands out.", _reads_none(found, rivals)]
    if dull := _with_verdict(found, "as-untrained", "as-surface"):
        sentences.append(f"It reads {_quoted(dull)} well, but one of those does about as well.")
    if partly := _with_verdict(found, "partly-decodable"):
        sentences.append(f"It reads {_quoted(partly)} in part.")
    if elsewhere := _read_elsewhere(found):
        sentences.append(f"Another layer or part scores high for {_quoted(elsewhere)}.")
    if found.skipped:
        sentences.append(f"The {_variables(found.skipped)} could not be tested.")
    return [*sentences, THE_REST]


def _reads_none(found: Diagnostic, rivals: str) -> str:
    return (
        f"A linear reader of {found.source} is not shown to read any both well and "
        f"{BETTER.format(rivals)}."
    )


def _with_verdict(found: Diagnostic, *verdicts: Verdict) -> dict[str, Decoded]:
    return {name: each for name, each in found.variables.items() if each.verdict in verdicts}


def _quoted(names: Collection[str]) -> str:
    return joined(f"“{name}”" for name in names)


def _variables(names: Collection[str]) -> str:
    noun = "variable" if len(names) == 1 else "variables"
    return f"{noun} {_quoted(names)}"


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


def _read_elsewhere(found: Diagnostic) -> dict[str, str]:
    """By variable, the part that scores high where the top layer's hidden state scores low."""
    parts = {}
    for name, decoded in found.variables.items():
        by_part, chance = decoded.by_part, decoded.scores["majority"]
        best = max(by_part, key=by_part.__getitem__, default=None)
        if best and is_high(by_part[best], chance) and not is_high(decoded.scores["own"], chance):
            parts[name] = best
    return parts


def _beside_chance(score: float, chance: float) -> str:
    """A score below chance comes of the split, and quoting it would make a gap look wider."""
    return decimal(score) if score > chance else "no better than chance"


def headline(runs: Sequence[Diagnostic]) -> str:
    seeds: dict[tuple[str, str], list[Decoded]] = defaultdict(list)
    for found in runs:
        for name, decoded in found.variables.items():
            seeds[name, decoded.measure].append(decoded)
    if len(seeds) > MOST_IN_FULL:
        return brief_headline(runs)
    sentences = [
        f"In {count} of {len(runs)} networks, the {_variables(names)} "
        f"{claim.format(rivals=RIVALS)}."
        for verdict, claim in CLAIMS.items()
        for count, names in _by_count(_with_verdict(found, verdict) for found in runs)
    ]
    scores = "; ".join(_scores_over_seeds(name, own) for (name, _), own in seeds.items())
    sentences.append(f"On held-out inputs, a linear reader of {runs[0].source} has {scores}.")
    return " ".join([*sentences, *_elsewhere_over_seeds(runs), CAVEAT])


def brief_headline(runs: Sequence[Diagnostic]) -> str:
    reader, better = f"a linear reader of {runs[0].source}", BETTER.format(RIVALS)
    sentences: list[str] = []
    for count, names in _by_count(_with_verdict(found, "decodable") for found in runs):
        claim = f"{reader} reads {_quoted(names)} well, and {better}"
        if sentences:
            claim = f"it does so for {_quoted(names)}"
        sentences.append(f"In {count} of {len(runs)} networks, {claim}.")
    if not sentences:
        nothing = f"In {all_of(len(runs))} networks, no variable stands out."
        sentences = [nothing, _reads_none(runs[0], RIVALS)]
    return " ".join([*sentences, *_elsewhere_over_seeds(runs), THE_REST, CAVEAT])


def _elsewhere_over_seeds(runs: Sequence[Diagnostic]) -> list[str]:
    return [
        f"In {count}, another layer or part scores high for {_quoted(names)}."
        for count, names in _by_count(map(_read_elsewhere, runs))
    ]


def _by_count(names_by_run: Iterable[Collection[str]]) -> list[tuple[int, list[str]]]:
    """The names that so many runs have, the commonest first."""
    by_count = defaultdict(list)
    for name, count in Counter(name for names in names_by_run for name in names).items():
        by_count[count].append(name)
    return sorted(by_count.items(), reverse=True)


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
