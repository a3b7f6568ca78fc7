"""Bring more documents into a study."""

from retold.api.study import Study, StudyOrPath, path_of
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError
from retold.runtime.threads import use_threads
from retold.study.details import read_details
from retold.study.intake import Inputs, list_inputs
from retold.study.pipeline import add_to_study
from retold.tables.documents import Columns
from retold.tables.read import Source


@checked
def add(
    study: StudyOrPath,
    data: Inputs | None = None,
    *,
    refresh: bool = False,
    sources: Source | None = None,
    text: str | None = None,
    id: str | None = None,
    time: str | None = None,
    source: str | None = None,
    where: str | None = None,
    date_order: str | None = None,
    html: bool | None = None,
    threads: int | None = None,
) -> Study:
    """Add documents, with the options that the study was traced with, and open the result.

    The result equals a trace of all the documents that uses the study's corpus statistics. Those
    are learned again with `refresh`, or once the corpus has doubled. Documents that the study has
    already are skipped. `sources` replaces the table of details about sources.
    """
    if data is None and sources is None and not refresh:
        raise InputError("There is nothing to add. Name an input, or give --refresh.")
    path = path_of(study)
    columns = Columns(text, id, time, source, where, date_order, html)
    with use_threads(threads):
        details = None if sources is None else read_details(sources)
        add_to_study([] if data is None else list_inputs(data), path, columns, refresh, details)
    return Study.open(path)
