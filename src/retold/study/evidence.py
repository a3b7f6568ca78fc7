"""Find a batch's links, and keep what the next batch will need.

A document's links depend only on the documents before it and on the corpus statistics. So adding
documents gives the same links as tracing them all at once with those statistics.
"""

from functools import cache, partial
from typing import NamedTuple

import polars as pl

from retold.memes.corpus import measure_extents
from retold.memes.matching import link_passages
from retold.memes.postings import build_postings
from retold.memes.quoting import reply_depths
from retold.memes.relinking import Corpus, pair_keys, relink
from retold.memes.rewording.chance import by_chance
from retold.memes.rewording.link import Statistics, Stored, link_batch
from retold.memes.seeds import Index
from retold.memes.spans import Spans, covered_share
from retold.runtime.arrays import Bools, Hashes, Ids, offsets_of
from retold.runtime.errors import InputError
from retold.runtime.ordering import stable_order
from retold.runtime.together import together
from retold.study.folder import Change, Snapshot
from retold.study.options import Options
from retold.text.words import split_words

# Raise this when words, hashes, links, their grouping or the stored evidence change. An `add` to a
# study with another version traces its documents afresh.
VERSION = 2
# From this version on, a word's hash is the same. So postings and statistics still serve.
SAME_HASHES_SINCE = 1

EXTENTS, POSTINGS = "evidence/extents", "evidence/postings"
PASSAGES, REWORDINGS = "evidence/passages", "evidence/rewordings"
SENTENCES, STATISTICS = "evidence/sentences", "evidence/statistics_"
_SPANS = ("a", "a_start", "a_end", "b", "b_start", "b_end")
_ALREADY_ALIGNED = 0.7


class Batch(NamedTuple):
    """All of a study's texts, of which those from `first_row` on are new, and their order."""

    texts: pl.Series
    order: Ids
    first_row: int


class Evidence(NamedTuple):
    """Links; the passages that were left out as matches by chance; and each row's extent."""

    links: pl.DataFrame
    commonplaces: pl.DataFrame
    extents: pl.DataFrame
    statistics: Statistics


class _Aligned(NamedTuple):
    """The passages of some `pairs` of rows, or else of all, and the extents of all rows."""

    links: pl.DataFrame
    pairs: pl.Series | None
    extents: pl.DataFrame


def as_evidence(links: pl.DataFrame) -> pl.DataFrame:
    return links.select(*_SPANS, "words", "score", "a_depth", "b_depth")


def _with_depths(links: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    sides = (links.select(row=side, start=f"{side}_start", end=f"{side}_end") for side in "ab")
    depths = reply_depths(texts, pl.concat(sides))
    a, b = depths[: len(links)], depths[len(links) :]
    return as_evidence(links.with_columns(a_depth=a, b_depth=b))


def turn_round(links: pl.DataFrame, backward: pl.Series) -> pl.DataFrame:
    """Sentences are linked in row order, which need not be the order of time."""
    opposite = zip(_SPANS, _SPANS[3:] + _SPANS[:3], strict=True)
    return links.with_columns(
        pl.when(backward).then(other).otherwise(name).alias(name) for name, other in opposite
    )


def is_aligned(spans: Spans, cover: Spans) -> Bools:
    """A sentence link adds nothing where passages account for both of its ends."""
    return covered_share(spans, cover) >= _ALREADY_ALIGNED


def read_postings(study: Snapshot) -> list[Hashes]:
    """Give sorted runs of entries, as they were read: joining them would copy them."""
    return [run.to_numpy() for part in study.parts(POSTINGS) for run in part["entry"].get_chunks()]


def _find_passages(
    batch: Batch, options: Options, change: Change, before: Snapshot | None
) -> _Aligned:
    words = split_words(batch.texts[batch.first_row :])
    extents = measure_extents(words)
    change.append(EXTENTS, extents)
    if before is not None:
        extents = pl.concat([before.read(EXTENTS), extents], rechunk=True)
    offsets = offsets_of(extents["length"].to_numpy())
    entries = build_postings(words, options.shingle_words, int(offsets[batch.first_row]))
    change.append(POSTINGS, pl.DataFrame({"entry": entries}), "uncompressed")
    if before is None:
        index = Index(entries, offsets, batch.order)
        return _Aligned(link_passages(index, words, options.min_words), None, extents)
    parts = read_postings(before)
    corpus = Corpus(batch.texts, offsets, batch.order, [*parts, entries])
    return _Aligned(
        *relink(corpus, batch.first_row, options.shingle_words, options.min_words), extents
    )


def _find_rewordings(
    batch: Batch,
    options: Options,
    change: Change,
    stored: Stored | None,
    passages: pl.DataFrame | None,
) -> tuple[pl.DataFrame, Statistics]:
    texts = batch.texts[batch.first_row :]
    found = link_batch(
        options.rewording, texts, passages=passages, first_row=batch.first_row, stored=stored
    )
    change.append(SENTENCES, found.sentences, "uncompressed")
    if not batch.first_row:
        for name, frame in found.statistics.items():
            change.append(STATISTICS + name, frame)
    backward = pl.Series(batch.order[found.links["a"]] < batch.order[found.links["b"]])
    links = _with_depths(turn_round(found.links, backward), batch.texts)
    change.append(REWORDINGS, links)
    return links, found.statistics


def _read_statistics(study: Snapshot) -> Statistics:
    names = (name for name in study.manifest.tables if name.startswith(STATISTICS))
    return {name.removeprefix(STATISTICS): study.read(name) for name in names}


def has_current_hashes(study: Snapshot) -> bool:
    return bool(SAME_HASHES_SINCE <= study.manifest.evidence.get("version", 0) <= VERSION)


def borrow_statistics(study: Snapshot, options: Options) -> Statistics:
    theirs = Options.from_json(study.manifest.options)
    statistics = _read_statistics(study)
    current = has_current_hashes(study)
    if options.memes != "shingles" and not (
        statistics and current and theirs.rewording.measure == options.rewording.measure
    ):
        raise InputError(
            f"The study {study.path} has no statistics for these options. Leave --statistics out, "
            "or trace that study again with the same --memes and --rewording."
        )
    return statistics


def _merge_links(
    passages: pl.DataFrame, rewordings: pl.DataFrame | None, options: Options, order: Ids
) -> pl.DataFrame:
    """Give the links that the options ask for, in an order that does not depend on batches."""
    links = passages.filter(~pl.col("chance")).drop("chance").with_columns(reworded=False)
    if rewordings is not None:
        if options.memes == "sentences":
            links = links.clear()
        a, b = together(
            partial(is_aligned, Spans.side(rewordings, "a"), Spans.side(links, "a")),
            partial(is_aligned, Spans.side(rewordings, "b"), Spans.both_sides(links)),
        )
        rewordings = rewordings.filter(~(a & b)).with_columns(reworded=True)
        links = pl.concat([links, rewordings], how="vertical_relaxed")
    # Sentence links with one a and b come in one batch, so a stable sort settles every tie.
    return links[stable_order(order[links["a"]], order[links["b"]])]


def _mark_chance(
    aligned: _Aligned, batch: Batch, options: Options, statistics: Statistics
) -> pl.DataFrame:
    """Mark the short passages that a corpus of this size holds by chance."""
    links, lengths = aligned.links, aligned.extents["length"].to_numpy()
    chance = pl.repeat(False, len(links), eager=True)
    if statistics:
        chance = pl.Series(by_chance(links, batch.texts, lengths, statistics, options.min_words))
    return _with_depths(links, batch.texts).with_columns(chance=chance)


def find_evidence(
    batch: Batch, options: Options, change: Change, statistics: Statistics | None
) -> Evidence:
    """Link a study's first batch, with the given statistics or else its own."""
    aligned = _find_passages(batch, options, change, None)
    rewordings = None
    used: Statistics = {}
    if options.memes != "shingles":
        stored = None if statistics is None else Stored(statistics)
        rewordings, used = _find_rewordings(batch, options, change, stored, aligned.links)
    passages = _mark_chance(aligned, batch, options, used)
    change.append(PASSAGES, passages)
    return Evidence(
        _merge_links(passages, rewordings, options, batch.order),
        passages.filter("chance"),
        aligned.extents,
        used,
    )


def extend_evidence(batch: Batch, options: Options, change: Change, before: Snapshot) -> Evidence:
    """Link a further batch, and give its links with those that were stored."""
    growing = (EXTENTS, POSTINGS, PASSAGES, SENTENCES, REWORDINGS, STATISTICS)
    change.keep(before.manifest, [t for t in before.manifest.tables if t.startswith(growing)])

    statistics = cache(partial(_read_statistics, before))

    def reword() -> pl.DataFrame | None:
        if options.memes == "shingles":
            return None
        stored = Stored(statistics(), before.read(SENTENCES), batch.texts.gather)
        links, _ = _find_rewordings(batch, options, change, stored, None)
        return pl.concat([before.read(REWORDINGS), links])

    def align() -> tuple[pl.DataFrame, pl.DataFrame]:
        aligned, old = _find_passages(batch, options, change, before), before.read(PASSAGES)
        new = _mark_chance(aligned, batch, options, statistics())
        assert aligned.pairs is not None
        stale = pair_keys(old).is_in(aligned.pairs.implode())
        passages = pl.concat([old.filter(~stale), new])
        if stale.any():
            del change.manifest.tables[PASSAGES]
        change.append(PASSAGES, passages if stale.any() else new)
        return passages, aligned.extents

    rewordings, (passages, extents) = together(reword, align)
    links = _merge_links(passages, rewordings, options, batch.order)
    return Evidence(links, passages.filter("chance"), extents, statistics())
