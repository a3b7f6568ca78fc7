"""Score a result against the truth."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from retold.api.study import Study
from retold.evaluation.alignment import score_alignments
from retold.evaluation.flow import FlowScores, score_flow
from retold.evaluation.inputs import check_gold, read_flow, read_mentions
from retold.evaluation.memes import MemeScores, score_mentions, study_mentions
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError, require_choice
from retold.study.folder import MANIFEST
from retold.tables.read import Source, read_table


def _as_study(found: Study | Source) -> Study | None:
    if isinstance(found, str | os.PathLike) and (Path(found) / MANIFEST).exists():
        return Study.open(found)
    return found if isinstance(found, Study) else None


def _ids(study: Study | None) -> pl.Series | None:
    return study.read("documents", "id")["id"] if study else None


def _memes(found: Any, study: Study | None, gold: Source) -> MemeScores:
    true = read_mentions(gold, "gold")
    check_gold(true["document"], _ids(study))
    mentions = study_mentions(study.memes, study.mentions) if study else found
    return score_mentions(read_mentions(mentions, "found"), true)


def _flow(found: Any, study: Study | None, gold: Source) -> FlowScores:
    true = read_flow(gold, "gold")
    named = pl.concat([true["document"], true["borrows_from"]])
    check_gold(named, _ids(study))
    return score_flow(read_flow(study.flow if study else found, "found"), true)


@checked
def evaluate(
    kind: str, data: Study | Source | None = None, gold: Source | None = None, **options: Any
) -> pl.DataFrame:
    """Score `data` against `gold`, and give the scores as one row.

    For "alignment", data is a table of passages. For "memes" and "flow" it is a study, or a table
    in the gold's form. "neighbors" takes texts and `sweep_neighbors`'s options, and no gold: it
    works out the exact answer itself, and gives a row for each setting. "ranking" takes the
    arguments of `evaluate_ranking`, and gives a row for each way to rank search hits. "drift" takes
    a series of graphs and `evaluate_drift`'s options, and gives a row for each injected fault.
    """
    require_choice("kind", kind, ("alignment", "memes", "flow", "neighbors", "ranking", "drift"))
    table: Any = data
    if kind == "ranking":
        from retold.api.evaluate_ranking import evaluate_ranking

        return evaluate_ranking(table, gold, **options)
    if data is None:
        raise InputError(f"Scoring {kind} needs something to score.")
    if kind == "drift" and gold is None:
        from retold.api.evaluate_drift import evaluate_drift

        return evaluate_drift(data, **options)
    study = _as_study(data)
    if study and kind not in ("memes", "flow"):
        raise InputError(f"A study can be scored for memes or flow. For {kind}, give a table.")
    if (kind in ("neighbors", "drift")) != (gold is None):
        raise InputError(f"Scoring {kind} takes {'a' if gold is None else 'no'} gold table.")
    if gold is None:
        from retold.api.sweep_neighbors import sweep_neighbors

        return sweep_neighbors(table, **options)
    if options:
        raise InputError(f"Scoring {kind} takes no option {', '.join(options)}.")
    if kind == "alignment":
        scores = score_alignments(read_table(table), read_table(gold))._asdict()
    else:
        scores = (_memes if kind == "memes" else _flow)(table, study, gold)._asdict()
    return pl.DataFrame([scores]).cast({pl.Null: pl.Float64})
