"""What a reader must know before trusting a study's answers: which runs they rest on."""

from collections.abc import Collection, Sequence

from probe.errors import listing
from probe.results.rounding import decimal
from probe.results.wording import counted
from probe.sweeps.answers import Answer
from probe.sweeps.cells import Results, TableCell, is_among, texts_under
from probe.sweeps.findings import Finding
from probe.sweeps.layout import NUMBER, same_value

RARE = 1 / 5
NEGLIGIBLE = 0.05
MOST_LISTED = 8


def on_progress(
    planned: set[str], done: set[str], analysed: set[str], used: set[str], failed: int
) -> list[Finding]:
    """By key: the study's runs, the trained and analysed ones of any seed, and those in a mean."""
    finished = len(planned & analysed)
    text = f"{finished:,} of {len(planned):,} runs are done."
    found = [Finding(text, {"done": finished, "planned": len(planned)})]
    if unanalysed := len(used - analysed):
        text = f"A new or edited analysis has no figures yet for {counted(unanalysed, 'run')}."
        found.append(Finding(text, {"unanalysed": unanalysed}))
    if others := len(used - planned):
        text = f"The means also take in {counted(others, 'run')} of other seeds."
        found.append(Finding(text, {"other_seeds": others}))
    if waiting := len(done - used):
        text = (
            f"The means leave out {counted(waiting, 'run')}, until the other runs of the same "
            "split or pooled entry are done."
        )
        found.append(Finding(text, {"waiting": waiting}))
    if failed:
        text = f"{counted(failed, 'run')} failed, and no mean includes them."
        found.append(Finding(text, {"failed": failed}))
    return found


def on_few_seeds(answers: Sequence[Answer]) -> list[Finding]:
    """A t test knows only the spread that it has seen. A count of runs is tested exactly."""
    sizes = [
        len(cell.values)
        for answer in answers
        if answer.reply in ("yes", "no")
        for cell in answer.cells
        if not cell.is_by_split and not (cell.is_count and answer.base is None)
    ]
    if not sizes or (chance := (1 - RARE) ** min(sizes)) < NEGLIGIBLE:
        return []
    text = (
        "A few seeds can miss a rare outcome. If one run in five ends differently from the rest, "
        f"{min(sizes)} seeds show no such run with a chance of {decimal(chance)}."
    )
    return [Finding(text, {"fewest_seeds": min(sizes), "chance_to_miss": chance})]


def on_measures(cells: Sequence[TableCell], results: Results) -> list[Finding]:
    """A misspelt column has no values, and a misspelt value would pass for a share of 0."""
    found = []
    for measure in dict.fromkeys(cell.measure for cell in cells if cell.plans):
        column, _, wanted = measure.partition("=")
        texts = sorted(texts_under(column, results))
        if not texts:
            text = f"No run has a value under “{column}” in results.csv."
            found.append(Finding(text, {"measure": measure}))
        elif not wanted and {"inf", "-inf"} & set(texts):
            text = (
                f"Some runs have an infinite value under “{column}”. No mean includes it, and "
                "their entries get no answer or mark."
            )
            found.append(Finding(text, {"measure": measure}))
        elif absent := _absent_words(wanted, texts):
            seen = listing((f"“{each}”" for each in texts), MOST_LISTED)
            unseen = " or ".join(f"“{each}”" for each in absent)
            text = f"No run has {unseen} under “{column}” in results.csv, only {seen}."
            found.append(Finding(text, {"measure": measure, "values": texts}))
    return found


def _absent_words(wanted: str, texts: Collection[str]) -> list[str]:
    """Of `A|B`. In a column of numbers, a number that no run has is no surprise."""
    if not wanted or any(same_value(text, wanted) for text in texts):
        return []
    are_numbers = all(map(NUMBER.fullmatch, texts))
    words = (each for each in wanted.split("|") if not (are_numbers and NUMBER.fullmatch(each)))
    return [word for word in words if not any(is_among(text, word) for text in texts)]
