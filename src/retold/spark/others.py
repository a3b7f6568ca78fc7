"""The second table that --against names."""

from dataclasses import replace
from functools import partial

import polars as pl

from retold.spark.corpus import Corpus, corpus_of
from retold.spark.table import Input, read_pieces
from retold.tables.documents import Columns
from retold.tables.others import other_layout, read_like, require_other


def read_other(
    data: Input | None, own: Columns, corpus: Corpus, *, repeated_ids: bool = False
) -> Corpus | None:
    if not require_other(data, own) or data is None:
        return None
    text, columns = str(corpus.reading.roles["text"]), corpus.reading.columns
    table = read_pieces(corpus.spark, [data], other_layout(own, text, columns))
    read = partial(corpus_of, replace(table, from_file=False), repeated_ids=repeated_ids)
    top = table.first_piece() if table.height else pl.DataFrame()
    return read_like(read, top, own, text, columns)
