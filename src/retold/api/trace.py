"""Find the passages and sayings that travel, and who had them first."""

import os
from collections.abc import Sequence
from pathlib import Path

from retold.api.study import Study
from retold.memes.matching import MIN_WORDS, SHINGLE
from retold.memes.rewording.options import Rewording
from retold.runtime.arguments import checked
from retold.runtime.threads import use_threads
from retold.study.details import read_details
from retold.study.evidence import borrow_statistics
from retold.study.folder import Snapshot
from retold.study.intake import Inputs, list_inputs
from retold.study.options import Options
from retold.study.pipeline import trace_study
from retold.tables.documents import Columns
from retold.tables.read import Source


@checked
def trace(
    data: Inputs,
    output: str | os.PathLike[str],
    *,
    flow: str = "best",
    memes: str = "both",
    shingle: int = SHINGLE,
    min_words: int = MIN_WORDS,
    across: str | None = None,
    ignore: str | Sequence[str] = (),
    rewording: str = "idf",
    similarity: float | None = None,
    model: str | None = None,
    statistics: str | os.PathLike[str] | None = None,
    sources: Source | None = None,
    text: str | None = None,
    id: str | None = None,
    time: str | None = None,
    source: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool = False,
    threads: int | None = None,
) -> Study:
    """Group what documents share into memes, trace its flow, and write a study to `output`.

    `data` is a path, a table or a list of texts; several inputs go in a list of `Path` objects or
    tables. A study that is at `output` already is replaced. `ignore` marks texts as boilerplate.
    `statistics` names another study whose corpus statistics to use, in place of learning them.
    `sources` is a table of what you know about each source, such as its party.
    """
    options = Options(
        flow=flow,
        memes=memes,
        shingle=shingle,
        min_words=min_words,
        across=across,
        ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore),
        rewording=Rewording(rewording, similarity, model),
        columns=Columns(text, id, time, source, where, date_order, html),
    )
    with use_threads(threads):
        learned = (
            None if statistics is None else borrow_statistics(Snapshot(Path(statistics)), options)
        )
        details = None if sources is None else read_details(sources)
        trace_study(list_inputs(data), Path(output), options, learned, details)
    return Study.open(output)
