"""The sentences of a `geometry` report."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from probe.analysis.geometry.clusters import (
    BEYOND_A_RIVAL,
    CLEAR_CLUSTERS,
    SHUFFLES,
    SOME_GROUPING,
    Clusters,
)
from probe.analysis.geometry.conjectures import Nearness
from probe.analysis.geometry.measure import Geometry, GeometryOptions
from probe.analysis.tools.phrases import interval_of
from probe.results.rounding import decimal, percent
from probe.results.statistics import Estimate
from probe.results.wording import all_of, joined

AS_WELL = 0.05
"""The untrained network does as well if its share is no further behind than this."""


def finding(found: Geometry) -> str:
    sentences = [*_about_coreference(found.coreference), *_about_analogy(found.analogy)]
    return " ".join([*sentences, *about_clusters(found)])


def _about_coreference(scores: Nearness) -> list[str]:
    if not scores:
        return []
    claim = "a phrase's state is nearer to that of the name it refers to than to any other name's"
    sentences = _about_nearness(claim, scores["trained"], scores["untrained"])
    if rest := scores.get("without the read-out"):
        sentences.append(
            "With the directions that the read-out uses taken out of the states, the right name "
            f"is nearest in {percent(rest['nearest'])} of cases."
        )
    return sentences


def _about_analogy(scores: Nearness) -> list[str]:
    if not scores:
        return []
    claim = "the state that other names predict for a withheld reflexive is nearest to the real one"
    return _about_nearness(claim, scores["withheld names"], scores["untrained"])


def _about_nearness(
    claim: str, scores: Mapping[str, float], untrained: Mapping[str, float]
) -> list[str]:
    controls = f"untrained {percent(untrained['nearest'])}, chance {percent(scores['chance'])}"
    sentences = [f"In {percent(scores['nearest'])} of cases, {claim} ({controls})."]
    if untrained["nearest"] >= scores["nearest"] - AS_WELL:
        sentences.append("An untrained network does as well, so this is no sign of learning.")
    if not math.isnan(ratio := scores["distance_ratio"]):
        sentences.append(
            f"On average it is {decimal(ratio)} times as far from the right one as from the others."
        )
    return sentences


def about_clusters(found: Geometry) -> list[str]:
    grouped = {name: each for name, each in found.clusters.items() if each["clusters"] != "none"}
    others = [name for name in found.clusters if name not in grouped]
    untested = [name for name in found.colourings if name not in found.clusters]
    states = f"The {_states(found)}"
    sentences = []
    if grouped:
        graded = joined(_graded(name, each) for name, each in grouped.items())
        sentences += [f"{states} form {graded}.", *_rivals(grouped)]
    if others:
        follows_on = len(sentences) == 1  # after a rival, "they" would be the clusters
        sentences.append(
            f"{'They' if follows_on else states} do not cluster by {_quoted(others, 'or')}, which "
            "they may hold all the same."
        )
    if untested:
        sentences.append(f"There are too few values or classes to test {_quoted(untested)}.")
    return sentences


def _states(found: Geometry) -> str:
    return f"states of {found.part}" if found.names_its_part else "states"


def _graded(name: str, clusters: Clusters) -> str:
    scores = f"silhouette {decimal(clusters['silhouette'])}"
    if clusters["untrained"] is not None:
        scores += f", untrained {decimal(clusters['untrained'])}"
    return f"{clusters['clusters']} clusters by “{name}” ({scores})"


def _rivals(variables: Mapping[str, Clusters]) -> list[str]:
    accounted = defaultdict(list)
    for name, clusters in variables.items():
        for rival in clusters["rivals"]:
            accounted[rival].append(name)
    return [
        f"The {rival} alone may account for the clusters by {_quoted(names)}."
        for rival, names in accounted.items()
    ]


def _quoted(names: Iterable[str], conjunction: str = "and") -> str:
    return joined((f"“{name}”" for name in names), conjunction)


def headline(runs: Sequence[Geometry]) -> str:
    sentences = []
    if all(tests := [found.coreference for found in runs]):
        sentences.append(
            "The share of phrases whose state is nearest to that of the name they refer to is "
            f"{_nearest_over_seeds(tests, 'trained')}."
        )
        if explained := sum(map(_rests_on_the_read_out, tests)):
            sentences.append(
                f"In {explained} of {len(runs)} networks it falls to about chance, or below, once "
                "the directions that the read-out uses are taken out."
            )
    if all(tests := [found.analogy for found in runs]):
        sentences.append(
            "The share of withheld reflexives whose state lies nearest to where the other names' "
            f"predict it is {_nearest_over_seeds(tests, 'withheld names')}."
        )
    return " ".join([*sentences, *_clusters_over_seeds(runs)])


def _rests_on_the_read_out(scores: Nearness) -> bool:
    trained, rest = scores["trained"], scores.get("without the read-out")
    return rest is not None and rest["nearest"] <= trained["chance"] + AS_WELL < trained["nearest"]


def _nearest_over_seeds(tests: Sequence[Nearness], which: str) -> str:
    trained = Estimate.of_scores(each[which]["nearest"] for each in tests)
    untrained = Estimate.of_scores(each["untrained"]["nearest"] for each in tests)
    return (
        f"{percent(trained.mean)}{interval_of(trained, percent)}, against "
        f"{percent(untrained.mean)} untrained"
    )


def _clusters_over_seeds(runs: Sequence[Geometry]) -> list[str]:
    tested = [pair for found in runs for pair in found.clusters.items()]
    if not tested:
        return ["There are too few values or classes to test any variable for clusters."]
    states = _states(runs[0])
    grades = Counter((name, each["clusters"]) for name, each in tested)
    tally = joined(
        f"{grade} clusters by “{name}” in {count}"
        for (name, grade), count in grades.most_common()
        if grade != "none"
    )
    if not tally:
        return [f"In {all_of(len(runs))} networks, the {states} cluster by no variable tested."]
    rivalled = Counter((rival, name) for name, each in tested for rival in each["rivals"])
    unlearned = Counter(name for name, each in tested if _is_as_untrained(each))
    as_well = joined(f"by “{name}” in {count}" for name, count in unlearned.items())
    return [
        f"Of {len(runs)} networks, the {states} form {tally}.",
        *([f"Untrained, they cluster as well {as_well}."] if unlearned else []),
        *(
            f"In {count}, the {rival} alone may account for the clusters by “{name}”."
            for (rival, name), count in rivalled.items()
        ),
    ]


def _is_as_untrained(clusters: Clusters) -> bool:
    untrained = clusters["untrained"]
    if clusters["clusters"] == "none" or untrained is None:
        return False
    return untrained >= clusters["silhouette"] - BEYOND_A_RIVAL


def how_measured(options: GeometryOptions) -> str:
    return (
        f"were drawn with {'UMAP' if options.umap else 'PCA'}. All distances are Euclidean, in the "
        f"full space. A variable forms clusters if its silhouette beats those of {SHUFFLES} "
        f"shuffles of its labels and reaches {SOME_GROUPING} (loose) or {CLEAR_CLUSTERS} (clear). "
        "Labels that belong to whole inputs were shuffled among inputs. The current word or the "
        "position is a rival unless the silhouette also beats all of as many shuffles among states "
        f"that share it, and their mean by {BEYOND_A_RIVAL}."
    )


def method(options: GeometryOptions) -> str:
    return (
        f"States ({options.part}) from about {options.sample:,} tokens of "
        f"{options.source}, one for each distinct prefix, {how_measured(options)} For possessives, "
        "each phrase's last state was compared with each name's. For reflexives, a name's "
        "reflexive was predicted as its mean encoding with other objects, plus the mean "
        "difference that the reflexive makes for the other trained names."
    )
