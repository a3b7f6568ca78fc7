"""A study held in memory, with ids turned into row numbers so that a page needs no join."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import TYPE_CHECKING, Any, Concatenate, cast

import numpy as np
import polars as pl

from retold.runtime.arrays import Array
from retold.runtime.errors import InputError
from retold.study.folder import Snapshot
from retold.tables.times import format_time, time_end

if TYPE_CHECKING:
    from retold.index.finder import Finder

type Record = dict[str, Any]

_KEPT_RESULTS = 8


class Missing(InputError):
    """An address names something that the study does not have."""


def kept[**P, R](
    make: Callable[Concatenate[Catalog, P], R],
) -> Callable[Concatenate[Catalog, P], R]:
    """Work a result out once for each catalog, however many requests ask at the same moment."""

    @wraps(make)
    def get(catalog: Catalog, /, *args: P.args, **kwargs: P.kwargs) -> R:
        lock, results = catalog.results.setdefault(make, (Lock(), {}))
        with lock:
            if (key := (*args, *kwargs.items())) not in results:
                if len(results) == _KEPT_RESULTS:
                    del results[next(iter(results))]
                results[key] = make(catalog, *args, **kwargs)
            return cast("R", results[key])

    return get


def _positions(values: pl.Series, among: pl.Series) -> pl.Series:
    """Where each value stands in a column that has no repeats."""
    known = among.alias("key").to_frame().with_row_index("position")
    wanted = values.alias("key").to_frame()
    return wanted.join(known, on="key", how="left", maintain_order="left")["position"]


class Catalog:
    """Tables are read on first use. In them `row` is a document and `number` a meme."""

    def __init__(
        self,
        snapshot: Snapshot,
        open_index: Callable[[str], Finder],
        watch: Callable[[str | None], tuple[pl.DataFrame, str | None]],
    ) -> None:
        self.snapshot, self.open_index, self.watch = snapshot, open_index, watch
        self.name = snapshot.path.resolve().name
        self.results: dict[Hashable, tuple[Lock, dict[Hashable, Any]]] = {}

    @property
    @kept
    def documents(self) -> pl.DataFrame:
        return self.snapshot.read("documents").rechunk()

    @property
    @kept
    def memes(self) -> pl.DataFrame:
        return self.snapshot.read("memes").rechunk().with_row_index("number")

    @property
    @kept
    def variants(self) -> pl.DataFrame:
        return self.snapshot.read("variants")

    @property
    @kept
    def sources(self) -> pl.DataFrame:
        return self.snapshot.read("sources").rechunk()

    @property
    @kept
    def mentions(self) -> pl.DataFrame:
        """A meme's mentions stand together, in time order."""
        mentions = self.snapshot.read("mentions")
        runs = mentions["meme"].rle().struct.unnest()
        numbers = _positions(runs["value"], self.memes["meme"]).to_numpy()
        return mentions.select(
            pl.exclude("meme", "document"),
            number=numbers.repeat(runs["len"].to_numpy()),
            row=_positions(mentions["document"], self.documents["id"]),
        ).rechunk()

    @property
    @kept
    def holders(self) -> pl.DataFrame:
        """One mention for each meme in each document."""
        changes = (pl.col(name).ne_missing(pl.col(name).shift()) for name in ("number", "row"))
        return self.mentions.filter(pl.any_horizontal(changes))

    @property
    @kept
    def flow(self) -> pl.DataFrame:
        """Edges from a later `row` to an `earlier` one."""
        flow = self.snapshot.read("flow")
        rows = _positions(pl.concat([flow["document"], flow["borrows_from"]]), self.documents["id"])
        return flow.select("weight", row=rows[: len(flow)], earlier=rows[len(flow) :]).rechunk()

    @property
    @kept
    def source_numbers(self) -> pl.Series:
        """Each document's row in `sources`, or null."""
        return _positions(self.documents["source"], self.sources["source"]).rechunk()

    @property
    @kept
    def grain(self) -> int:
        """How finely most documents are dated, in microseconds."""
        dated = self.documents.select("time", "time_precision").drop_nulls()
        sample = dated.gather_every(len(dated) // 1000 + 1)
        width = (time_end() - pl.col("time")).dt.total_microseconds().quantile(0.5, "lower")
        return int(sample.select(width).item() or 1)

    def _find(self, names: pl.Series, name: str, noun: str) -> int:
        wanted = pl.Series([name]).cast(names.dtype, strict=False)
        found = (names == wanted).arg_true()
        if found.is_empty():
            raise Missing(f"This study has no {noun} {name[:200]!r}. Try a search for its words.")
        return int(found[0])

    def find_document(self, id: str) -> int:
        return self._find(self.documents["id"], id, "document")

    def find_meme(self, id: str) -> int:
        return self._find(self.memes["meme"], id, "meme")

    def find_source(self, name: str) -> int:
        return self._find(self.sources["source"], name, "source")

    def column(self, name: str, rows: pl.Series) -> pl.Series:
        return self.documents[name].gather(rows)

    def interval(self, rows: pl.Series) -> pl.DataFrame:
        """When each document's time `opens` and `closes`, in microseconds."""
        times = pl.DataFrame([self.column(name, rows) for name in ("time", "time_precision")])
        return times.select(opens=pl.col("time").dt.epoch("us"), closes=time_end().dt.epoch("us"))

    def instants(self, rows: pl.Series | None = None) -> Array:
        """The times of those documents that have one."""
        times = self.documents["time"] if rows is None else self.column("time", rows)
        return np.asarray(times.drop_nulls().dt.epoch("us").to_numpy())

    def cite(self, rows: pl.Series, prefix: str = "") -> pl.DataFrame:
        """The `id`, `time`, `source` and `title` by which a page names each document."""
        names = ("id", "time", "time_precision", "source", "title")
        cited = pl.DataFrame([self.column(name, rows) for name in names])
        cited = cited.select("id", format_time(), "source", "title")
        return cited.rename(lambda name: prefix + name)

    def summarize_memes(self, numbers: pl.Series) -> pl.DataFrame:
        """What a list says of each meme, with times only as exact as they are known."""
        held = self.holders.filter(pl.col("number").is_in(numbers.implode()))
        held = held.filter(self.column("time", held["row"]).is_not_null())
        ends = held.group_by("number").agg(first_row=pl.first("row"), last_row=pl.last("row"))
        memes = self.memes[numbers].join(ends, on="number", how="left", maintain_order="left")
        return memes.with_columns(
            first_time=self.cite(memes["first_row"])["time"],
            last_time=self.cite(memes["last_row"])["time"],
        ).drop("number", "first_row", "last_row")
