"""The input of a job, and the table of --against."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from retold.spark.corpus import Corpus, corpus_of
from retold.spark.others import read_other
from retold.spark.output import check_targets
from retold.spark.paths import Location
from retold.spark.session import get_session, plain_errors
from retold.spark.table import read_pieces
from retold.tables.documents import Columns, layout_for


@contextmanager
def reading(
    master: str | None,
    inputs: Sequence[tuple[Any, Columns]],
    outputs: Sequence[Location | None] = (),
    *,
    repeated_ids: bool = False,
    verbatim: bool = False,
) -> Iterator[list[Corpus]]:
    """Check the outputs, and give --against, if there is one, and then the input."""
    (data, columns), (against, own) = inputs
    spark = get_session(master, data)
    with plain_errors():
        check_targets(spark, outputs, [data, against])
        layout = replace(layout_for(columns), verbatim=verbatim)
        corpus = corpus_of(read_pieces(spark, [data], layout), columns)
        other = read_other(against, own, corpus, repeated_ids=repeated_ids)
        yield [corpus] if other is None else [other, corpus]
