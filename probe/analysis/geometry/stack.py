"""What a network's own stack does along one input."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from probe.results import figures
from probe.results.parts import Chart, HeatMap
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens

ACTIONS = {"push": figures.NETWORK, "pop": figures.SECOND, "keep": "#d9d9d9"}


@dataclass(frozen=True)
class StackPath:
    module: str
    tokens: Tokens
    actions: dict[str, np.ndarray]  # each [tokens]
    top: np.ndarray  # [tokens, width]


def stack_paths(run: Run, tokens: Tokens) -> list[StackPath]:
    """One for each layer of the encoder that has a stack's actions and its top among its sites."""
    modules: dict[str, dict[str, str]] = {}
    for site in run.network.sites.where("encoder"):
        modules.setdefault(site.module, {})[site.part] = site.name
    stacks = {name: own for name, own in modules.items() if own.keys() >= {*ACTIONS, "top"}}
    if not stacks:
        return []
    trace = run.states([Example(tokens)])
    return [
        StackPath(
            module,
            tokens + run.network.closing,
            {action: trace[names[action]][:, 0] for action in ACTIONS},
            trace[names["top"]],
        )
        for module, names in stacks.items()
    ]


def as_data(path: StackPath) -> dict[str, Any]:
    values = {name: each.astype(float).round(4).tolist() for name, each in path.actions.items()}
    top = path.top.astype(float).round(4).tolist()
    return {"module": path.module, "tokens": list(path.tokens), **values, "top": top}


def stack_chart(path: StackPath) -> Chart:
    def draw(figure: Any) -> None:
        above, below = figure.subplots(2, sharex=True)
        bottom = np.zeros(len(path.tokens))
        for action, colour in ACTIONS.items():
            shares = path.actions[action]
            above.bar(range(len(shares)), shares, 0.85, bottom, color=colour, label=action)
            bottom += shares
        figures.share_axis(above, "share of the step")
        figures.legend(above)
        units = [str(unit) for unit in range(path.top.shape[1])]
        heat = HeatMap("", path.tokens, units, path.top.T.tolist())
        figures.heat_map(below, heat, signed=True, numbers="")
        if max(map(len, path.tokens)) == 1:  # a slanted bracket is hard to read
            for label in below.get_xticklabels():
                label.set(rotation=0, ha="center")
        below.set(xlabel="after each token", ylabel="unit of the top item")
        figure.colorbar(below.images[0], ax=below, label="value")

    caption = (
        "Each step mixes a push, a pop and no change. A pop that uncovers an earlier item shows as "
        "a column that repeats. This is one input, and does not show that the answer needs the "
        "stack: edit the sites `top` and `below` to test that."
    )
    title = f"What the stack of {path.module} does along one input"
    return Chart(f"stack-{path.module}", title, caption, draw, (7.4, 4.2))
