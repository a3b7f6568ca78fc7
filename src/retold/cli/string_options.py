"""Options of the commands that search for neighbours."""

from typing import Annotated

from typer import Argument, Option

from retold.runtime.errors import InputError

Strings = Annotated[
    str, Argument(metavar="INPUT", help="A table, or a text file with a string on each line.")
]
Metric = Annotated[
    str,
    Option(help="jaro-winkler, levenshtein, weighted-levenshtein, hamming, jaccard or cosine."),
]
Shingle = Annotated[
    str | None,
    Option(metavar="char:N|word:N", help="What jaccard and cosine compare.", show_default="char:3"),
]
Costs = Annotated[
    str | None,
    Option(
        metavar="I,D,S",
        help="weighted-levenshtein: the costs to insert, delete and substitute.",
        show_default="1,1,2",
    ),
]
Normalize = Annotated[bool, Option("--normalize", help="Fold case, accents and spacing first.")]
StripTags = Annotated[bool, Option("--strip-tags", help="Drop a leading [list tag], Re: or Fwd:.")]
MaskNumbers = Annotated[bool, Option("--mask-numbers", help="Treat all numbers as the same.")]
TargetRecall = Annotated[
    float, Option("--recall", help="auto: the share of true neighbours to find.")
]
Width = Annotated[int, Option(help="nndescent: neighbours kept while it works.")]
Stages = Annotated[int, Option(help="nnctph: how many times each string is put in a bucket.")]
HashLength = Annotated[int, Option(help="nnctph: letters in a bucket's name.")]
Letters = Annotated[int, Option(help="nnctph: the size of the hash's alphabet.")]
LSH_THRESHOLD = "lsh: the similarity of shingles that bands are chosen for."


def parse_costs(costs: str | None) -> list[int] | None:
    try:
        return None if costs is None else [int(cost) for cost in costs.split(",")]
    except ValueError:
        raise InputError(
            f"--costs takes three whole numbers, such as 1,1,2, not {costs}."
        ) from None
