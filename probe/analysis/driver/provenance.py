"""How some runs were made, in sentences for a methods section, from the settings they stored."""

from collections.abc import Sequence

from probe.analysis.driver.groups import grouped
from probe.errors import listing
from probe.results.statistics import counted
from probe.runs.run import Run


def provenance(runs: Sequence[Run]) -> list[str]:
    return [" ".join([_networks(group), _training(group)]) for group in grouped(runs).values()]


def _networks(group: Sequence[Run]) -> str:
    manifest = group[0].manifest
    model, task = manifest.model, manifest.task
    kind = "encoder-decoder" if task.writes_sequences else "classifier"
    traits = [f"{counted(model.layers, 'layer')} of {model.hidden} units"]
    traits += [
        "one-hot input" if model.one_hot else f"embeddings of {model.embedding or model.hidden}"
    ]
    traits += ["bidirectional"] * model.bidirectional + [model.nonlinearity] * (model.cell == "srn")
    traits += [f"attention: {model.attention}"] * task.writes_sequences
    settings = (f"{name} = {value}" for name, value in task.identity().items() if value is not None)
    sizes = (f"{size:,} {split}" for split, (_, size) in manifest.counts.items())
    return (
        f"We studied {counted(len(group), f'{model.cell.upper()} {kind}')} ({', '.join(traits)}) "
        f"on the {task.name} task ({', '.join(settings)}), with {', '.join(sizes)} examples"
        f"{' in the first run' if len(group) > 1 else ''}."
    )


def _training(group: Sequence[Run]) -> str:
    manifest, epoch = group[0].manifest, group[0].epoch
    if not manifest.training:
        return "The weights were trained elsewhere and imported."
    recipe = manifest.recipe
    changes = ", ".join(f"{name} = {value}" for name, value in manifest.overrides.items())
    watched = "dev accuracy" if recipe["watch"] == "accuracy" else "the loss"
    details = [
        f"{'Adam' if recipe['optimizer'] == 'adam' else 'SGD'} at {recipe['learning_rate']:g}",
        f"L2 weight decay {recipe['weight_decay']:g}",
        f"batches of at most {recipe['batch_size']}",
        *[f"gradients clipped at {recipe['clip']:g}"] * bool(recipe["clip"]),
        *[f"teacher forcing {recipe['teacher_forcing']:g}"] * manifest.task.writes_sequences,
        f"at most {counted(recipe['epochs'], 'epoch')}",
        f"patience {recipe['patience']} on {watched}",
    ]
    kept = f"epoch {epoch}" if epoch else f"the {recipe['keep']} epoch"
    return (
        f"Training (seed{'s' * (len(group) > 1)} {listing((run.seed for run in group), 100)}) "
        f"followed the {recipe['name']} recipe{f', changed to {changes}' if changes else ''}: "
        f"{', '.join(details)}. The weights are those of {kept}."
    )
