"""`probe evaluate`."""

import re
from pathlib import Path

import click

from probe.cli import common
from probe.files import REPORTS, new_folder, slug
from probe.ownership.rule import NotOurs, check_outputs, write_outputs
from probe.ownership.signatures import is_items
from probe.runs.find import find_runs
from probe.usercode import Supplied


def _complexities(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> range | None:
    if text is None:
        return None
    found = re.fullmatch(r"([1-9]\d{0,8})(?:(?:\.\.|-)(\d{1,9}))?", text.strip())
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise click.BadParameter(
            f"give a number from 1, or a rising range such as 4..8, not {text!r}."
        )
    return range(int(found[1]), int(found[2] or found[1]) + 1)


@click.command("evaluate")
@common.runs_argument
@click.option(
    "--input", "file", type=common.FILE, help="A file of inputs, with or without targets."
)
@click.option("--complexity", callback=_complexities, help="Fresh inputs of complexities A..B.")
@click.option(
    "--count", type=click.IntRange(1), default=200, help="Most inputs a complexity.  [200]"
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed of the fresh inputs.  [0]")
@click.option("--pairs", type=common.FILE, help="A file of minimal pairs, for a language model.")
@common.column_options
@click.option(
    "--out", type=click.Path(path_type=Path), help="The folder for items.csv, or a .csv file."
)
@common.epoch_option
@common.device_option
@common.code_option
@common.json_option
def evaluate_command(
    runs: tuple[str, ...],
    file: Path | None,
    complexity: range | None,
    count: int,
    seed: int,
    pairs: Path | None,
    out: Path | None,
    epoch: int | None,
    device: str,
    supplied: Supplied,
    as_json: bool,
    **of_the_file: str | None,
) -> None:
    """Score runs, with a CSV row for each item; by default, on their own held-out sets.

    Taggers and language models get a second CSV, with each token's surprisal.
    """
    from probe.analysis.evaluation.items import Stimuli, evaluate
    from probe.reporting.exports import as_csv
    from probe.reporting.terminal import print_tables

    stimuli = Stimuli(
        inputs=file,
        complexities=complexity,
        pairs=pairs,
        count=count,
        seed=seed,
        **common.how_to_read(of_the_file),
    )
    opened = find_runs(runs, epoch, device, supplied)
    if out:
        _check(_csv_in(out), file or pairs)
        if any(run.network.output in ("tags", "next-token") for run in opened):
            _check(_tokens_beside(_csv_in(out)), file or pairs)
    found = evaluate(opened, stimuli)
    path = _csv_in(out or new_folder(REPORTS / slug(f"evaluate-{opened[0].name}")))
    frames = {path: found.items}
    if not found.tokens.empty:
        frames[_tokens_beside(path)] = found.tokens
    contents = {each.name: as_csv(frames[each]) for each in frames}
    write_outputs(path.parent, contents, is_items, lambda: _if_ours(_tokens_beside(path)))
    if as_json:
        paths = dict(zip(("csv", "tokens_csv"), frames, strict=False))
        common.emit(paths | {"runs": found.runs, "groups": found.overview.groups()})
        return
    tables = [found.overview.run_table()]
    if len(opened) > 1:
        tables.append(found.overview.group_table())
    print("Accuracy" if "correct" in found.items else "Surprisal, for each token", end="\n\n")
    print_tables(tables)
    for kind, each in zip(("items", "tokens"), frames, strict=False):
        print(f"{len(frames[each]):,} {kind} in {each.absolute()}")


def _tokens_beside(items: Path) -> Path:
    return items.with_name(
        "tokens.csv" if items.name == "items.csv" else f"{items.stem}-tokens.csv"
    )


def _if_ours(path: Path) -> list[str]:
    try:
        check_outputs(path.parent, [path.name])
    except NotOurs:
        return []
    return [path.name]


def _csv_in(out: Path) -> Path:
    return out if out.suffix == ".csv" else out / "items.csv"


def _check(path: Path, stimuli: Path | None) -> None:
    if stimuli and stimuli.exists() and path.exists() and path.samefile(stimuli):
        raise NotOurs(path, "is the input")
    check_outputs(path.parent, [path.name], is_items)
