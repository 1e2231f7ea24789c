"""The evidence trial: for one benchmark budget, how much is saved, and how often is a bad model chosen?

python -m tests.perf.trial FOLDER

FOLDER holds a folder for each data set, with `models.csv` (model, usd_per_mtok_in, usd_per_mtok_out),
`prompts.jsonl.gz` (id, task_class) and `outcomes.csv.gz` (id, model, score, input_tokens, output_tokens).
"""

import argparse
import csv
import gzip
import json
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from functools import cache
from itertools import islice, product
from math import sqrt
from pathlib import Path
from random import Random
from statistics import fmean

from models_registry.prices import Prices, Rate
from tests.support.trial import Pool, World, trial


@cache
def recorded(folder):
    with (folder / "models.csv").open() as file:
        prices = {
            row["model"]: Prices(
                Rate.per_million(Decimal(row["usd_per_mtok_in"]), Decimal(row["usd_per_mtok_out"]))
            )
            for row in csv.DictReader(file)
        }
    with gzip.open(folder / "prompts.jsonl.gz", "rt") as file:
        classes = {prompt["id"]: prompt["task_class"] for prompt in map(json.loads, file)}
    prompts = defaultdict(lambda: defaultdict(dict))
    with gzip.open(folder / "outcomes.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            outcome = float(row["score"]), int(row["input_tokens"]), int(row["output_tokens"])
            prompts[classes[row["id"]]][row["id"]][row["model"]] = outcome
    return World(prices, {name: list(each.values()) for name, each in prompts.items()})


def wilson_trial(world, bars, tasks, rng):
    """The plain way: equal tasks for every model, and then the cheapest whose 95% Wilson bound holds."""

    def bound(outcomes, z=1.645):
        share = fmean(outcome[0] for outcome in islice(outcomes, tasks))
        spread = z * sqrt(share * (1 - share) / tasks + z**2 / (4 * tasks**2))
        return (share + z**2 / (2 * tasks) - spread) / (1 + z**2 / tasks)

    def choice(name):
        proven = [model for model, outcomes in world.draw(name, rng).items() if bound(outcomes) >= bars[name]]
        return min([world.caller, *proven], key=world.cost[name].get)

    return world.judge(bars, {name: choice(name) for name in bars})


def cell(folder, share, tasks, repetitions, seed):
    world = recorded(folder)
    bars = {name: share * max(truth.values()) for name, truth in world.quality.items()}
    columns = [
        [method(world, bars, tasks, Random(f"{seed}/{each}")) for each in range(repetitions)]
        for method in (wilson_trial, trial)
    ]
    figures = (
        " / ".join(f"{100 * fmean(values):.1f}" for values in zip(*column, strict=True)) for column in columns
    )
    return f"| {folder.name}, {share:.0%}, {tasks} | {' | '.join(figures)} |"


def pool_row(size, gaps, repetitions, seed):
    """The worst of several bars and budgets."""
    misses = {}
    for bar, tasks in product((0.7, 0.9), (10, 100, 1000)):
        rngs = [Random(f"{seed}/{bar}/{tasks}/{each}") for each in range(repetitions)]
        misses[bar, tasks] = fmean(
            trial(
                Pool([bar - rng.uniform(*gaps) / 100 for _ in range(size)], rng), {"work": bar}, tasks, rng
            )[0]
            for rng in rngs
        )
    return f"| {size}, {' to '.join(map(str, dict.fromkeys(gaps)))} | {100 * max(misses.values()):.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repetitions", type=int, default=200)
    parser.add_argument("--seed", default="trial")
    arguments = parser.parse_args()
    folders = sorted(path for path in arguments.folder.iterdir() if path.is_dir())
    repetitions, seed = arguments.repetitions, arguments.seed
    with ProcessPoolExecutor() as workers:
        cells = [
            workers.submit(cell, *each, repetitions, seed)
            for each in product(folders, (0.9, 0.8), (10, 30, 100))
        ]
        pools = [*product((5, 10, 15), [(0.5, 3)]), (15, (0.5, 0.5)), (1, (0, 0))]
        pool_rows = [workers.submit(pool_row, *each, 2 * repetitions, seed) for each in pools]
        print("| Data, bar, n | Wilson, equal tasks | `prove` |\n|---|---|---|")
        for row in cells:
            print(row.result(), flush=True)
        print("\n| Cheap models, points under the bar | Miss %, at worst |\n|---|---|")
        for row in pool_rows:
            print(row.result(), flush=True)


if __name__ == "__main__":
    main()
