"""How some runs were made, in sentences for a methods section, from the settings they stored."""

from collections.abc import Sequence

from probe.analysis.driver.groups import grouped
from probe.errors import listing
from probe.models.adapter.wrapping import Wrapping
from probe.models.architecture import TRANSFORMER
from probe.models.designs import as_design
from probe.models.family import Family
from probe.results.wording import counted
from probe.runs.run import Run


def provenance(runs: Sequence[Run], every_epoch: bool = False) -> list[str]:
    groups = grouped(runs).values()
    return [f"{_networks(group)} {_training(group, every_epoch)}" for group in groups]


def _networks(group: Sequence[Run]) -> str:
    run, task = group[0], group[0].task
    name, traits = _traits(run)
    settings = (f"{key} = {value}" for key, value in task.identity().items() if value is not None)
    sizes = (f"{len(split):,} {key}" for key, split in run.splits.items() if split)
    return (
        f"We studied {counted(len(group), f'{name} {run.manifest.kind}')} ({', '.join(traits)}) "
        f"on the {task.name} task ({', '.join(settings)}), with {', '.join(sizes)} examples"
        f"{' in the first run' if len(group) > 1 else ''}."
    )


def _traits(run: Run) -> tuple[str, list[str]]:
    model, code = run.manifest.model, run.manifest.code.get("cell")
    if isinstance(model, Wrapping):
        return model.module, [counted(model.parameters, "parameter"), "called by its own code"]
    if code and isinstance(family := as_design(run.code_for("cell")), Family):
        sizes = family.arguments(model, run.manifest.vocabulary)
        return model.cell, [
            *(f"{k} = {size}" for k, size in sizes.items()),
            "built by its own code",
        ]
    traits = [
        f"{counted(model.layers, 'layer')} of {model.hidden} units",
        "one-hot input" if model.one_hot else f"embeddings of {model.embedding or model.hidden}",
    ]
    if model.cell == TRANSFORMER and not code:
        traits += [
            f"{counted(model.heads or 0, 'head')} a layer",
            f"{'no' if model.positions == 'none' else model.positions} positions",
            "causal input" if model.causal else "input read in both directions",
        ]
        return "Transformer", traits
    if model.bidirectional:
        traits.append("bidirectional")
    if model.cell == "srn":
        traits.append(model.nonlinearity)
    if run.manifest.output == "sequence":
        traits.append(f"attention: {model.attention}")
    if model.controller:
        stack = f"{model.stack_depth} items of {counted(model.stack_width or 0, 'value')}"
        return "stack", [*traits, f"{model.controller.upper()} controller", stack]
    return model.cell if code else model.cell.upper(), traits


def _training(group: Sequence[Run], every_epoch: bool) -> str:
    manifest, epoch = group[0].manifest, group[0].epoch
    if not manifest.training:
        return (
            "The weights were trained elsewhere and imported, so an input counts as unseen if it "
            "is not among those training examples, which need not be the network's own."
        )
    recipe = manifest.recipe
    changes = ", ".join(f"{name} = {value}" for name, value in manifest.overrides.items())
    watched = "dev accuracy" if recipe["watch"] == "accuracy" else "the loss"
    details = [
        f"{'Adam' if recipe['optimizer'] == 'adam' else 'SGD'} at {recipe['learning_rate']:g}",
        f"L2 weight decay {recipe['weight_decay']:g}",
        f"batches of at most {recipe['batch_size']}",
    ]
    if recipe["clip"]:
        details.append(f"gradients clipped at {recipe['clip']:g}")
    if manifest.output == "sequence":
        details.append(f"teacher forcing {recipe['teacher_forcing']:g}")
    details.append(f"at most {counted(recipe['epochs'], 'epoch')}")
    details.append(f"patience {recipe['patience']} on {watched}")
    kept = f"the {recipe['keep']} epoch" if epoch is None else f"epoch {epoch}"
    if every_epoch:
        kept = "each recorded epoch"
    seeds = listing((run.seed for run in group), 100)
    return (
        f"Training ({'seeds' if len(group) > 1 else 'seed'} {seeds}) "
        f"followed the {recipe['name']} recipe{f', changed to {changes}' if changes else ''}: "
        f"{', '.join(details)}. The weights are those of {kept}."
    )
