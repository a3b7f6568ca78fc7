"""Trace documents into a new study, or add them to one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from retold.memes.corpus import measure_times, number_voices, time_order
from retold.memes.rewording.link import Statistics
from retold.runtime.errors import InputError
from retold.runtime.progress import note, stage, warn
from retold.runtime.together import together
from retold.study.details import DETAILS, carry_details, fit_details
from retold.study.evidence import VERSION, Batch, extend_evidence, find_evidence
from retold.study.folder import Change, Snapshot, changing, check_target, read_manifest
from retold.study.intake import read_inputs, without_known
from retold.study.options import Options
from retold.study.results import Results
from retold.study.spellings import SPELLINGS, as_spelt, unify_sources
from retold.tables.columns import find_column
from retold.tables.dates import keeping_habit
from retold.tables.documents import Columns
from retold.tables.read import Source
from retold.tables.stacking import clashing_columns, stack
from retold.tables.values import count_rows
from retold.tables.where import NoMatch
from retold.text.footprint import TRACE, TRACE_OF_SENTENCES


def fresh_state(documents: int) -> dict[str, int]:
    return {"version": VERSION, "learned_from": documents, "documents": documents}


def _analyse(
    documents: pl.DataFrame,
    options: Options,
    change: Change,
    before: Snapshot | None = None,
    statistics: Statistics | None = None,
) -> None:
    """Analyse all documents, or with `before` only link those that it lacks."""
    state = fresh_state(len(documents))
    first_row = 0
    if before is not None:
        state["learned_from"] = before.manifest.evidence["learned_from"]
        first_row = before.manifest.evidence["documents"]
    else:
        (TRACE_OF_SENTENCES if options.memes == "sentences" else TRACE).require(documents["text"])
    change.describe(options.to_json(), state)
    documents = documents.rechunk()
    times = measure_times(documents)
    batch = Batch(documents["text"], time_order(times), first_row)
    evidence, voices = together(
        partial(find_evidence, batch, options, change, statistics)
        if before is None
        else partial(extend_evidence, batch, options, change, before),
        partial(number_voices, documents, options.across),
    )
    note_blanks(int((evidence.extents["length"][first_row:] == 0).sum()))
    corpus = times.with_columns(*evidence.extents, *voices, order=batch.order)
    # Every add writes these tables again, and would spend a twentieth of its time packing them.
    write = partial(change.append, compression="uncompressed")
    Results(documents, corpus, options, write).derive(evidence, before)


def note_blanks(blank: int) -> None:
    if blank:
        note(f"Nothing to compare in {count_rows(blank)}: kept, with no mentions.")


def note_intake(documents: int, undated: int, rows_read: int) -> None:
    if repeated := rows_read - documents:
        note(f"Left out {count_rows(repeated)} whose id and content came before.")
    if undated:
        say = note if undated == documents else warn
        say(f"No time in {count_rows(undated)}. Such rows join memes, but have no origin or flow.")


def _why_nothing_is_new(rows_read: int, columns: Columns) -> str:
    if rows_read:
        return f"The study has {count_rows(rows_read)} of the input already"
    return "The input has no rows" + (f" where {columns.where}" if columns.where else "")


def _store(documents: pl.DataFrame, change: Change) -> None:
    with stage("Storing documents"):
        change.append("documents", documents)


def settle_across(documents: pl.DataFrame, options: Options) -> Options:
    across = find_column(documents, ["series"], options.across, "--across")
    if across is not None and documents[across].dtype.is_nested():
        raise InputError(f"Column {across!r} holds lists or records. Give --across another.")
    if across is not None and options.across is None:
        note(f"Keeping to memes that cross values of {across!r}. --across '' keeps all.")
    return replace(options, across=across)


def trace_study(
    inputs: Sequence[Source],
    path: Path,
    options: Options,
    statistics: Statistics | None = None,
    details: pl.DataFrame | None = None,
) -> None:
    check_target(path, inputs)
    with changing(path) as change:
        with keeping_habit(None) as habit:
            documents, rows_read = read_inputs(inputs, options.columns)
        options = settle_across(documents, replace(options, dates_seen=habit.order))
        note_intake(len(documents), documents["time"].null_count(), rows_read)
        documents, spellings = unify_sources(documents)
        _store(documents, change)
        change.append(SPELLINGS, spellings)
        if details is not None:
            change.append(DETAILS, fit_details(details, documents["source"]))
        _analyse(documents, options, change, statistics=statistics)


def _join_documents(
    before: Snapshot, old: pl.DataFrame, new: pl.DataFrame, change: Change
) -> pl.DataFrame:
    """Store the new documents, and the old ones again if their parts would no longer agree."""
    given = as_spelt(old, before)
    documents, spellings = unify_sources(stack([given, new]) if len(new) else given)
    change.append(SPELLINGS, spellings)
    sources = documents["source"]
    if clashing_columns([old, new]) or not sources[: len(old)].equals(old["source"]):
        _store(documents, change)
    else:
        change.keep(before.manifest, ["documents"])
        if len(new):
            _store(new.with_columns(sources[len(old) :]), change)
    return documents


def _read_any(inputs: Sequence[Source], columns: Columns) -> tuple[pl.DataFrame | None, int]:
    with suppress(NoMatch):  # A quiet day.
        if inputs:
            return read_inputs(inputs, columns)
    return None, 0


def add_to_study(
    inputs: Sequence[Source],
    path: Path,
    columns: Columns,
    refresh: bool,
    details: pl.DataFrame | None,
) -> None:
    """Columns that are not named are read as the first trace read them."""
    read_manifest(path)
    with changing(path) as change:
        before = Snapshot(path)
        options = Options.from_json(before.manifest.options)
        named = {role: name for role, name in vars(columns).items() if name is not None}
        columns = replace(options.columns, **named)
        with keeping_habit(options.dates_seen) as habit:
            old, (new, rows_read) = together(
                partial(before.read, "documents"), partial(_read_any, inputs, columns)
            )
        new = old.clear() if new is None else without_known(new, old)
        options = replace(options, dates_seen=habit.order)
        idle = new.is_empty() and not refresh
        documents = old if idle else _join_documents(before, old, new, change)
        if details is None:
            carry_details(before, documents["source"], change)
        else:
            change.append(DETAILS, fit_details(details, documents["source"]))
        if idle:
            change.keep(before.manifest, [t for t in before.manifest.tables if t != DETAILS])
            change.describe(before.manifest.options, before.manifest.evidence)
            if inputs:
                outcome = " Nothing changed." * (details is None)
                note(f"{_why_nothing_is_new(rows_read, columns)}.{outcome}")
            return
        note_intake(len(new), new["time"].null_count(), rows_read)
        state = before.manifest.evidence
        doubled = len(documents) >= 2 * state.get("learned_from", 0)
        current = state.get("version") == VERSION and state.get("documents") == len(old)
        if refresh or doubled or not current:
            note("Tracing all documents afresh, with new corpus statistics.")
            _analyse(documents, options, change)
        else:
            _analyse(documents, options, change, before)
