import sys
import unicodedata

import polars as pl

from retold.tables.values import as_names


def test_names_lose_outer_spaces_and_are_composed_in_every_script():
    characters = [chr(code) for code in range(33, sys.maxunicode) if chr(code).isprintable()]
    changing = [one for one in characters if unicodedata.normalize("NFD", one) != one]
    texts = [*changing, *(unicodedata.normalize("NFD", one) for one in changing)]
    names = as_names(pl.Series([*(f"x{text}x" for text in texts), " é ", "\u3000", "ok", None]))
    composed = [unicodedata.normalize("NFC", f"x{text}x") for text in texts]
    assert names.to_list() == [*composed, "é", None, "ok", None]
