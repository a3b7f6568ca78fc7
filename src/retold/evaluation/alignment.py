"""Score passages against the true ones, by the measures of PAN's text alignment task."""

from math import log2
from typing import NamedTuple

import polars as pl

from retold.runtime.errors import InputError
from retold.tables.columns import list_columns

_SPANS = ["a_start", "a_end", "b_start", "b_end"]


class AlignmentScores(NamedTuple):
    plagdet: float
    precision: float
    recall: float
    granularity: float
    found_passages: int
    gold_passages: int


def _passages(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """Give each distinct passage a row, with the lesser id as `a`, so that sides do not matter."""
    if table.schema.get("cases") == pl.List:
        table = table.filter(pl.col("cases").list.len() > 0)
        if table.is_empty():
            table = table.with_columns(pl.lit(0).alias(column) for column in _SPANS)
        elif table["cases"].explode().dtype == pl.Struct:
            table = table.explode("cases").unnest("cases")
    if missing := [column for column in ["a", "b", *_SPANS] if column not in table.columns]:
        raise InputError(
            f"The {name} passages lack {', '.join(missing)}. They have: {list_columns(table)}."
        )
    table = table.filter(pl.any_horizontal(pl.col(_SPANS).is_not_null())).select(
        pl.col("a", "b").cast(pl.String), pl.col(_SPANS).cast(pl.Int64, strict=False)
    )
    sound = pl.all_horizontal(
        pl.col(side).is_not_null()
        & pl.col(f"{side}_start").is_between(0, pl.col(f"{side}_end"), closed="left")
        for side in "ab"
    )
    if unsound := len(table) - table.select(sound.sum()).item():
        raise InputError(
            f"{unsound:,} of the {name} passages lack an id or a span. "
            "Offsets are whole numbers from 0, with each start before its end."
        )
    ordered = pl.col("a") <= pl.col("b")
    return (
        table.select(
            pl.when(ordered).then(side + part).otherwise(other + part).alias(side + part)
            for side, other in ("ab", "ba")
            for part in ("", "_start", "_end")
        )
        .unique(maintain_order=True)
        .with_row_index(name)
        .with_columns(
            (pl.col("a_end") - pl.col("a_start") + pl.col("b_end") - pl.col("b_start")).alias(
                f"{name}_size"
            )
        )
    )


def _covered(overlaps: pl.DataFrame, name: str) -> float:
    """Add up the share of each passage's characters that lie in any of its overlaps."""
    total = 0.0
    for side in "ab":
        start, end = pl.col(f"{side}_start"), pl.col(f"{side}_end")
        reached = end.cum_max().shift(fill_value=0).over(name)
        fresh = (end - pl.max_horizontal(start, reached)).clip(0)
        total += overlaps.sort(name, start).select((fresh / pl.col(f"{name}_size")).sum()).item()
    return total


def score_alignments(found: pl.DataFrame, gold: pl.DataFrame) -> AlignmentScores:
    """Give plagdet, with macro-averaged precision and recall over characters.

    Each table has a, a_start, a_end, b, b_start and b_end, or a row for each pair with the four
    offsets in a list named `cases`. A passage detects a true one if they overlap in both texts.
    """
    found, gold = _passages(found, "found"), _passages(gold, "gold")
    if found.is_empty() or gold.is_empty():
        agree = float(len(found) == len(gold))
        return AlignmentScores(agree, agree, agree, 1.0, len(found), len(gold))
    overlaps = (
        found.join(gold, on=["a", "b"], suffix="_gold")
        .with_columns(
            *(pl.max_horizontal(f"{side}_start", f"{side}_start_gold") for side in "ab"),
            *(pl.min_horizontal(f"{side}_end", f"{side}_end_gold") for side in "ab"),
        )
        .filter(pl.col("a_start") < pl.col("a_end"), pl.col("b_start") < pl.col("b_end"))
    )
    if overlaps.is_empty():
        return AlignmentScores(0.0, 0.0, 0.0, 1.0, len(found), len(gold))
    precision = _covered(overlaps, "found") / len(found)
    recall = _covered(overlaps, "gold") / len(gold)
    granularity = len(overlaps) / overlaps["gold"].n_unique()
    plagdet = 2 * precision * recall / (precision + recall) / log2(1 + granularity)
    return AlignmentScores(plagdet, precision, recall, granularity, len(found), len(gold))
