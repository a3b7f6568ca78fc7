"""Optional cleaning of strings before they are compared character by character."""

from typing import NamedTuple

import polars as pl

# Any run of list tags and reply marks at the start, such as "Re: [R-sig-Geo] AW:".
_TAGS = (
    r"(?i)^(\s*(\[[^\]]{0,40}\]|(re|fwd?|aw|wg|sv|antw|tr|rv)\s*(\[\d+\]|\(\d+\))?\s*[:：]))+\s*"
)
_NUMBER = r"\d+([.,]\d+)*"
# Only the marks of Latin, Greek and Cyrillic: those of other scripts are often their vowels.
_ACCENTS = r"[\u0300-\u036f]"


class Cleaning(NamedTuple):
    fold: bool = False  # Case, accents and spacing.
    strip_tags: bool = False
    mask_numbers: bool = False

    def apply(self, texts: pl.Series) -> pl.Series:
        """A text that would vanish stays as it was."""
        if not any(self):
            return texts
        text = pl.first()
        if self.strip_tags:
            text = text.str.replace(_TAGS, "")
        if self.fold:
            text = (
                text.str.normalize("NFKD")
                .str.to_lowercase()
                .str.replace_many({"ß": "ss", "ς": "σ"})
                .str.replace_all(_ACCENTS, "")
                .str.normalize("NFC")
                .str.replace_all(r"\s{2,}|[^\S ]", " ")
                .str.strip_chars()
            )
        if self.mask_numbers:
            text = text.str.replace_all(_NUMBER, "0")
        cleaned = texts.to_frame().select(text).to_series()
        return cleaned.zip_with(cleaned.str.contains(r"\S").fill_null(False), texts)
