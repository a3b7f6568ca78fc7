"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Output = Annotated[
    Path | None,
    Option("-o", "--output", help="Write here: .parquet, .csv, .tsv, .jsonl or .xlsx."),
]
TextColumn = Annotated[
    str | None, Option("--text", metavar="COLUMN", help="The text column, or several: first,last.")
]
IdColumn = Annotated[str | None, Option("--id", metavar="COLUMN", help="The id column.")]
AgainstText = Annotated[
    str | None, Option("--against-text", metavar="COLUMN", help="The text column of --against.")
]
AgainstId = Annotated[
    str | None, Option("--against-id", metavar="COLUMN", help="The id column of --against.")
]
TimeColumn = Annotated[str | None, Option("--time", metavar="COLUMN", help="The time column.")]
SourceColumn = Annotated[
    str | None, Option("--source", metavar="COLUMN", help="The source column.")
]
SourceDetails = Annotated[
    Path | None,
    Option("--sources", metavar="TABLE", help="Details of each source, such as its party."),
]
Where = Annotated[
    str | None, Option("--where", metavar="SQL", help="Keep the rows that meet this condition.")
]
Threads = Annotated[int | None, Option("--threads", help="Threads to use.", show_default="all")]
Seed = Annotated[int, Option("--seed", help="Seed for every random choice.")]
DateOrder = Annotated[
    str | None,
    Option("--date-order", metavar="dmy|mdy", help="How to read dates such as 01/02/2024."),
]
Html = Annotated[bool, Option("--html", help="The texts are HTML: keep only their words.")]
Engine = Annotated[str, Option("--engine", metavar="local|spark", help="Where the job runs.")]
Master = Annotated[
    str | None, Option("--master", metavar="URL", help="Spark's master.", show_default="local")
]
# A Path would turn s3a://bucket into s3a:/bucket.
AnyOutput = Annotated[
    str | None,
    Option(
        "-o", "--output", metavar="PATH", help="Write here: .parquet, .csv, .tsv, .jsonl or .xlsx."
    ),
]
