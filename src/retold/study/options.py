"""The options that a study was traced with, which every later `add` follows."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from retold.memes.flow import FLOWS
from retold.memes.matching import MIN_WORDS, SHINGLE
from retold.memes.rewording.options import Rewording
from retold.runtime.arguments import checked
from retold.runtime.errors import InputError, require_choice, require_range
from retold.tables.documents import Columns

EVIDENCE_KINDS = ("shingles", "sentences", "both")


@dataclass(frozen=True)
class Options:
    flow: str = "best"
    memes: str = "both"
    shingle: int = SHINGLE
    min_words: int = MIN_WORDS
    across: str | None = None
    ignore: tuple[str, ...] = ()
    rewording: Rewording = field(default_factory=Rewording)
    columns: Columns = field(default_factory=Columns)
    dates_seen: str | None = None  # The order of day and month that the inputs last showed.

    def __post_init__(self) -> None:
        require_choice("flow", self.flow, FLOWS)
        require_choice("kind of memes", self.memes, EVIDENCE_KINDS)
        require_range("shingle", self.shingle, 1, 100)
        require_range("min_words", self.min_words, 1, 10**6)
        for phrase in self.ignore:
            if not any(character.isalnum() for character in phrase):
                raise InputError(f"--ignore {phrase!r} has no words. Give the text to ignore.")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From the arguments of `trace`."""
        plain = {name: given[name] for name in ("flow", "memes", "shingle", "min_words", "across")}
        columns = ("text", "id", "time", "source", "where", "date_order", "html")
        ignore = given["ignore"]
        return cls(
            **plain,
            ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore),
            rewording=Rewording(given["rewording"], given["similarity"], given["model"]),
            columns=Columns(**{name: given[name] for name in columns}),
        )

    @property
    def shingle_words(self) -> int:
        return min(self.shingle, self.min_words)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        try:
            nested: dict[str, Any] = {
                "ignore": tuple(stored["ignore"]),
                "rewording": checked(Rewording)(**stored["rewording"]),
                "columns": checked(Columns)(**stored["columns"]),
            }
            return checked(cls)(**stored | nested)
        except (KeyError, TypeError, InputError) as error:
            raise InputError(
                f"The study's options are damaged, or from a newer retold ({error}). "
                "Upgrade retold, or trace again."
            ) from None
