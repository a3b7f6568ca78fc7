"""Options of the commands that read graphs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Series = Annotated[
    list[Path],
    Argument(
        metavar="SNAPSHOT...",
        help="Graph files in order, a folder of them, a study, or one edge list with --every.",
    ),
]
Every = Annotated[
    str | None,
    Option(metavar="PERIOD", help="Cut the edges by time: 1h, 1d, 1w, 1mo, 1y and the like."),
]
Quality = Annotated[
    str | None,
    Option(metavar="COLUMN|FILE", help="The quality of each vertex.", show_default="PageRank"),
]
Group = Annotated[str | None, Option(metavar="host|domain", help="Roll URLs up into sites first.")]
Undirected = Annotated[bool, Option("--undirected", help="Follow each edge both ways.")]
Source = Annotated[str | None, Option(metavar="COLUMN", help="The column that edges come from.")]
Target = Annotated[str | None, Option(metavar="COLUMN", help="The column that edges point to.")]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="The weight column, or '' for none.")]
Header = Annotated[
    bool | None, Option(help="Whether the first row names the columns.", show_default="guess")
]
