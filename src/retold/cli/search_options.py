"""Options of the commands that run queries."""

from pathlib import Path
from typing import Annotated

from typer import Option

Scoring = Annotated[str, Option(metavar="bm25|cosine", help="How to score the text.")]
AllWords = Annotated[bool, Option("--all-words", help="Join words with AND, not with OR.")]
Plain = Annotated[bool, Option("--plain", help="Read queries as mere words, without syntax.")]
Queries = Annotated[
    Path | None, Option(metavar="FILE", help="The judged queries' texts: TREC topics, or a table.")
]
