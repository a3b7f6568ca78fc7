"""A watch's memory and log between runs: one ZIP of JSON and Parquet, replaced whole."""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from retold.drift.log import SCHEMA
from retold.drift.measures import MEASURES, Changes
from retold.drift.seasons import Oddity
from retold.drift.snapshot import Snapshot, sort_links, sources_of
from retold.drift.watcher import Incident, Kept, Memory
from retold.runtime.errors import InputError, cause_of
from retold.runtime.locks import taking_turns
from retold.runtime.staging import staged

FORMAT = 1
FILE = "state.zip"
_MANIFEST = "state.json"

type Options = dict[str, Any]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(taking_turns(folder, f"Waiting for another watch of {folder}."))
        except OSError as error:
            raise InputError(
                f"Cannot keep the state in {folder} ({error.strerror}). Name a writable folder."
            ) from None
        yield


def _write_table(archive: zipfile.ZipFile, name: str, table: pl.DataFrame) -> None:
    content = io.BytesIO()
    table.write_parquet(content)
    archive.writestr(f"{name}.parquet", content.getbuffer())


def _read_table(archive: zipfile.ZipFile, name: str) -> pl.DataFrame:
    return pl.read_parquet(archive.read(f"{name}.parquet"))


def _write_kept(archive: zipfile.ZipFile, kept: Kept) -> dict[str, Any]:
    snapshot, links = kept.snapshot, kept.snapshot.links
    vertices = {"node": snapshot.nodes, "quality": snapshot.quality}
    edges = {"source": sources_of(links), "target": links.neighbors, "weight": links.weights}
    if not links.weights.size:
        del edges["weight"]
    _write_table(archive, f"{kept.step}/vertices", pl.DataFrame(vertices))
    _write_table(archive, f"{kept.step}/edges", pl.DataFrame(edges))
    return {"name": kept.name, "step": kept.step}


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"its {what} make no sense")


def _read_kept(archive: zipfile.ZipFile, stored: dict[str, Any]) -> Kept:
    name, step = str(stored["name"]), int(stored["step"])
    vertices, edges = (_read_table(archive, f"{step}/{part}") for part in ("vertices", "edges"))
    weights = edges["weight"].to_numpy() if "weight" in edges else None
    ends = edges["source"].to_numpy(), edges["target"].to_numpy()
    links = sort_links(*ends, vertices.height, weights)
    quality = np.array(vertices["quality"], np.float64)
    nodes = vertices["node"]
    _require(nodes.dtype == pl.String or nodes.dtype.is_integer(), "vertices")
    _require(nodes.is_sorted() and nodes.drop_nulls().n_unique() == len(nodes), "vertices")
    _require(np.isfinite(quality).all() and np.isfinite(links.weights).all(), "numbers")
    return Kept(name, step, Snapshot(nodes, links, quality))


def save_state(folder: Path, memory: Memory, log: pl.DataFrame, options: Options) -> None:
    with staged(folder / FILE) as draft, draft.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            incident = memory.incident
            manifest = {
                "format": FORMAT,
                "options": options,
                "steps": memory.steps,
                "baseline": memory.baseline and _write_kept(archive, memory.baseline),
                "incident": incident
                and incident._asdict() | {"latest": _write_kept(archive, incident.latest)},
                "former": [_write_kept(archive, kept) for kept in memory.former],
                "history": memory.history,
                "oddities": [oddity._asdict() for oddity in memory.oddities],
            }
            _write_table(archive, "log", log)
            archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
        file.flush()
        os.fsync(file.fileno())


def _read_changes(stored: dict[str, Any]) -> Changes:
    stored = {"size_changed": stored["veo"]} | stored  # Where it is missing, veo bounds it roughly.
    changes = {name: float(stored[name]) for name in MEASURES}
    _require(not any(abs(change - 0.5) > 0.501 for change in changes.values()), "past changes")
    return changes


def _read_memory(archive: zipfile.ZipFile, stored: dict[str, Any]) -> Memory:
    incident = stored["incident"]
    if incident is not None:
        incident = Incident(
            _read_kept(archive, incident["latest"]),
            int(incident["alarms"]),
            int(incident["alike"]),
            str(incident["measure"]),
            float(incident["excess"]),
        )
        _require(incident.measure in MEASURES, "alarms")
    memory = Memory(
        int(stored["steps"]),
        None if stored["baseline"] is None else _read_kept(archive, stored["baseline"]),
        incident,
        tuple(_read_kept(archive, kept) for kept in stored["former"]),
        tuple(map(_read_changes, stored["history"])),
        tuple(
            Oddity(int(one["step"]), _read_changes(one["changes"]), bool(one["expected"]))
            for one in stored.get("oddities", ())
        ),
    )
    kept = filter(None, [memory.baseline, incident and incident.latest, *memory.former])
    _require(all(0 <= each.step < memory.steps < 2**53 for each in kept), "steps")
    return memory


def load_state(folder: Path | None, options: Options) -> tuple[Memory, pl.DataFrame]:
    """Options are those that shape a snapshot, which must not differ from run to run."""
    if folder is None or not (folder / FILE).exists():
        return Memory(), SCHEMA.to_frame()
    try:
        with zipfile.ZipFile(folder / FILE) as archive:
            stored = json.loads(archive.read(_MANIFEST))
            if stored["format"] > FORMAT:
                raise InputError(
                    f"The state in {folder} has format {stored['format']}, and this retold reads "
                    f"up to format {FORMAT}. Upgrade retold to go on."
                )
            for name, value in options.items():
                if (was := stored["options"][name]) != value:
                    raise InputError(
                        f"The state in {folder} was made with {name} = {was!r}, not {value!r}. "
                        "Give the same options, or another --state."
                    )
            log = _read_table(archive, "log")
            later = SCHEMA.to_frame().select("^size_changed.*$")  # Not in every state of format 1.
            log = pl.concat([log, later], how="diagonal").select(*SCHEMA).cast(SCHEMA)
            _require(log.height, "records")
            return _read_memory(archive, stored), log
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        pl.exceptions.PolarsError,
        *(OSError, EOFError, KeyError, TypeError, ValueError, RuntimeError, OverflowError),
    ) as error:
        raise InputError(
            f"The state {folder / FILE} is damaged ({cause_of(error)}). Restore it, or remove it "
            "and watch the series from its start."
        ) from None
