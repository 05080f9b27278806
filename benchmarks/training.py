"""A training step of probe beside one of plain PyTorch: python benchmarks/training.py

Each side has a process and a thread of its own, and they take turns. Sharing a process would
not do: what one side allocates changes how fast the other's memory comes.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import cache, partial
from itertools import cycle, islice
from multiprocessing import get_context
from statistics import median

import numpy as np
import torch
from plain_pytorch import Step, classifier_step, encoder_decoder_step

from probe.models.compute import computing
from probe.tasks import TASKS
from probe.tasks.base import Example
from probe.training.fast import deferred
from probe.training.fast.traced import TRACE_AFTER
from probe.training.loop import Trainer, batches
from probe.training.plan import Plan

STEPS = {"possessive": 150, "reflexive": 30}


@cache
def prepared(side: str, task: str, cell: str) -> tuple[Step, list[list[Example]]]:
    torch.set_num_threads(1)
    if side == "undeferred":
        deferred.FEW_EXAMPLES = 0
    plan, rng = Plan.of(TASKS[task](), {"cell": cell}), np.random.default_rng(0)
    work = list(islice(cycle(batches(plan.splits["train"], plan.recipe, rng)), STEPS[task]))
    if side != "plain":
        trainer = Trainer(plan)
        with computing():  # as a run does within its first epoch
            trainer.learn(islice(cycle(work), 2 * TRACE_AFTER), rng)
        return lambda batch: trainer.learn([batch], rng), work
    return (encoder_decoder_step if plan.task.writes_sequences else classifier_step)(plan), work


def milliseconds_a_step(side: str, task: str, cell: str) -> float:
    step, work = prepared(side, task, cell)
    with computing() if side != "plain" else nullcontext():
        started = time.perf_counter()
        for batch in work:
            step(batch)
        return 1000 * (time.perf_counter() - started) / len(work)


def compare(task: str, cell: str, rival: str, rounds: int) -> str:
    pool = partial(ProcessPoolExecutor, 1, get_context("spawn"))
    with pool() as other, pool() as ours:
        sides = {rival: other, "probe": ours}

        def turn() -> list[float]:
            timing = partial(milliseconds_a_step, task=task, cell=cell)
            return [process.submit(timing, side).result() for side, process in sides.items()]

        turn()  # to warm up
        turns = [turn() for _ in range(rounds)]
    ratios = [theirs / mine for theirs, mine in turns]
    theirs, mine = map(median, zip(*turns, strict=True))
    spread = f"{min(ratios):.1f}–{max(ratios):.1f}"
    return (
        f"| {task} | {cell.upper()} | {theirs:.1f} | {mine:.1f} | {median(ratios):.1f} ({spread}) |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--task", nargs="+", default=list(STEPS))
    parser.add_argument("--cell", nargs="+", default=["lstm", "gru", "srn"])
    parser.add_argument(
        "--rival",
        choices=["plain", "undeferred"],
        default="plain",
        help="plain PyTorch, or probe without its deferred gradients",
    )
    arguments = parser.parse_args()
    print(f"| Task | Cell | {arguments.rival.title()} (ms) | probe (ms) | Ratio (range) |")
    print("| --- " * 5 + "|")
    for task in arguments.task:
        for cell in arguments.cell:
            print(compare(task, cell, arguments.rival, arguments.rounds), flush=True)
