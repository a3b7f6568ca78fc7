"""Made-up graphs, and what goes wrong with them."""

import numpy as np
import polars as pl

SIZE = 400


def series(length, churn=0.01, seed=0):
    """A graph with a few hubs, in which some edges find a new target at each step."""
    random = np.random.default_rng(seed)
    sources = np.repeat(np.arange(SIZE), 6)
    targets = (random.random(sources.size) ** 2 * SIZE).astype(np.int64)
    graphs = []
    for _ in range(length):
        moved = random.random(targets.size) < churn
        targets = np.where(moved, random.permutation(targets), targets)
        graphs.append(
            pl.DataFrame({"source": sources, "target": targets}).unique(maintain_order=True)
        )
    return graphs


def without(edges, vertices):
    return edges.filter(~pl.any_horizontal(pl.all().is_in(list(vertices))))


def broken(edges):
    return without(edges, range(300, SIZE))


def write(graphs, folder, first=0):
    folder.mkdir(exist_ok=True)
    for day, edges in enumerate(graphs, first):
        edges.write_csv(folder / f"day{day}.csv")
    return folder
