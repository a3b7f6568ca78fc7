"""The choices that a study makes about reworded sentences."""

from dataclasses import dataclass

from retold.runtime.errors import InputError, require_choice, require_range

# Each measure, and the similarity that it asks of a pair about which there is no doubt.
MEASURES = {"idf": 0.3, "overlap": 0.38, "translation": 0.3, "semantic": 0.55}


@dataclass(frozen=True)
class Rewording:
    """How to compare sentences. `model` is a name on the Hugging Face hub, or a folder."""

    measure: str = "idf"
    similarity: float | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        require_choice("rewording measure", self.measure, MEASURES)
        if self.similarity is not None:
            require_range("similarity", self.similarity, 0, 1)
        if self.model is not None and self.measure != "semantic":
            raise InputError("Only the semantic measure uses a model. Add --rewording semantic.")

    @property
    def least_similarity(self) -> float:
        return MEASURES[self.measure] if self.similarity is None else self.similarity
