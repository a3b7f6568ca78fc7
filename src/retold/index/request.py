"""What a search asks for."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from retold.runtime.errors import InputError, require_choice, require_range

RANKS = ("text", "links", "flow", "mix")
SCORINGS = ("bm25", "cosine")
ORDERS = ("score", "oldest", "newest")


class Weights(NamedTuple):
    """The say that each ranking has in the mix."""

    text: float = 1 / 3
    links: float = 1 / 3
    flow: float = 1 / 3

    @classmethod
    def from_shares(cls, shares: Iterable[float]) -> Self:
        numbers = list(map(float, shares))
        if len(numbers) == 3 and min(numbers) >= 0 and 0 < (total := sum(numbers)) < math.inf:
            return cls(*(number / total for number in numbers))
        raise InputError("Give three weights from 0 up, for text, links and flow, as in 1,0,3.")


@dataclass(frozen=True)
class Request:
    """`filters` holds facets' values: a hit has one of the values of each field."""

    query: str = ""
    filters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rank: str = "flow"
    weights: Weights = Weights()  # noqa: RUF009
    scoring: str = "bm25"
    order: str = "score"
    all_words: bool = False
    limit: int | None = 20
    offset: int = 0

    def __post_init__(self) -> None:
        require_choice("rank", self.rank, RANKS)
        require_choice("scoring", self.scoring, SCORINGS)
        require_choice("order", self.order, ORDERS)
        require_range("offset", self.offset, 0)
        if self.limit is not None:
            require_range("limit", self.limit, 1)
