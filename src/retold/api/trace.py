"""Find the passages and sayings that travel, and who had them first."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from retold.api.engines import on_spark, run_on_spark
from retold.api.study import Study
from retold.memes.matching import MIN_WORDS, SHINGLE
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError
from retold.runtime.threads import use_threads
from retold.study.details import read_details
from retold.study.evidence import borrow_statistics
from retold.study.folder import Snapshot
from retold.study.intake import Inputs, list_inputs
from retold.study.options import Options
from retold.study.pipeline import trace_study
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
    engine: str = "local",
    master: str | None = None,
) -> Study:
    """Group what documents share into memes, trace its flow, and write a study to `output`.

    `data` is a path, a table or a list of texts; several inputs go in a list of `Path` objects or
    tables. A study that is at `output` already is replaced. `ignore` marks texts as boilerplate.
    `statistics` names another study whose corpus statistics to use, in place of learning them.
    `sources` is a table of what you know about each source, such as its party.
    """
    if on_spark(engine, master, data):
        return _from_spark(locals())
    options = Options.of(locals())
    with use_threads(threads):
        learned = (
            None if statistics is None else borrow_statistics(Snapshot(Path(statistics)), options)
        )
        details = None if sources is None else read_details(sources)
        trace_study(list_inputs(data), Path(output), options, learned, details)
    return Study.open(output)


def _from_spark(arguments: dict[str, Any]) -> Study:
    from retold.spark.paths import local_path

    if (path := local_path(arguments["output"])) is None:
        raise InputError(
            "A Study opens only on this machine. Use retold.spark.trace for this path."
        )
    run_on_spark("trace", arguments)
    return Study.open(path)
