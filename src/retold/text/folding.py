"""What each character means to the word scanner, and what it folds to.

Studies store hashes of folded words, so a change here is a change of the study format.
Unicode never changes the case folding or decomposition of a character once it is assigned.
"""

import unicodedata
from functools import cache
from html.entities import html5
from typing import NamedTuple

import numpy as np

from retold.runtime.arrays import Array, Bools, Hashes

# The kinds of character. Those from THAI up start a word, and weigh `kind - MARK` quarters.
UNKNOWN, SPACE, PUNCTUATION, SYMBOL, HYPHEN, INVISIBLE, MARK, THAI, KANA, HAN, LETTER = range(11)

# An entry holds a kind in its low four bits, and then up to three folded code points.
KIND_MASK, FIRST_SHIFT, SECOND_SHIFT, THIRD_SHIFT = 15, 4, 25, 41
PAGE = 256
CODE_POINTS = 0x110000
ENTITY_MODULUS = 2**55 - 55  # A name's key is its bytes, as one number, modulo this prime.

# Scripts written without spaces, where each character stands as a fraction of a word.
_UNSPACED = (
    (0x0E00, 0x0EFF, THAI),  # and Lao
    (0x1000, 0x109F, THAI),  # Myanmar
    (0x1780, 0x17FF, THAI),  # Khmer
    (0x1950, 0x19DF, THAI),  # Tai Le and New Tai Lue
    (0x1A20, 0x1AAF, THAI),  # Tai Tham
    (0x1B00, 0x1B7F, THAI),  # Balinese
    (0xA980, 0xA9FF, THAI),  # Javanese
    (0x3005, 0x3007, HAN),
    (0x3040, 0x312F, KANA),  # and Bopomofo
    (0x31F0, 0x31FF, KANA),
    (0x3400, 0x9FFF, HAN),
    (0xA000, 0xA48F, HAN),  # Yi
    (0xF900, 0xFAFF, HAN),
    (0x20000, 0x3FFFF, HAN),
)
_HYPHENS = "-\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{NOT SIGN}\N{DOUBLE OBLIQUE HYPHEN}"


def character_kind(character: str, folded: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc":
        return SPACE
    if character in _HYPHENS:
        return HYPHEN
    if category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return INVISIBLE
    if category in ("Mn", "Mc") or unicodedata.combining(folded[0]):
        return MARK
    if category[0] in "LN" or category == "Cn":
        for low, high, kind in _UNSPACED:
            if low <= ord(folded[0]) <= high and category != "Nd":
                return kind
    # The modifier apostrophe is a letter by category, and a quotation mark by use.
    if category[0] in "LN" and character != "\N{MODIFIER LETTER APOSTROPHE}":
        return LETTER
    # Most characters that a later Unicode assigns will be emoji.
    return SYMBOL if category in ("So", "Cn", "Co") else PUNCTUATION


def _entry(character: str) -> int:
    # Decomposing makes an accent the same whether it is typed with its letter or after it.
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    if len(folded) > 3 or " " in folded or max(folded[1:], default="") > "\uffff":
        folded = character
    shifts = (FIRST_SHIFT, SECOND_SHIFT, THIRD_SHIFT)
    codes = sum(ord(code) << shift for code, shift in zip(folded, shifts, strict=False))
    return codes | character_kind(character, folded)


class Alphabet(NamedTuple):
    """Each code point's entry, and HTML's entities as a row of sorted keys over their code points.

    Entries are filled a page at a time, since all of Unicode would take seconds. A kernel that
    meets an UNKNOWN one marks its page as missing.
    """

    entries: Hashes
    entities: Array
    missing: Bools


_entries = np.zeros(CODE_POINTS, np.uint64)


@cache
def _entities() -> Array:
    entities = sorted(
        (int.from_bytes(name[:-1].encode()) % ENTITY_MODULUS, ord(text[0]))
        for name, text in html5.items()
        if name.endswith(";")
    )
    return np.array(entities, np.int64).T.copy()


def start_alphabet() -> Alphabet:
    missing = np.zeros(CODE_POINTS // PAGE, np.bool_)
    missing[0] = not _entries[:PAGE].all()
    return Alphabet(_entries, _entities(), missing)


def fill_missing(alphabet: Alphabet) -> None:
    for start in (np.flatnonzero(alphabet.missing) * PAGE).tolist():
        _entries[start : start + PAGE] = [_entry(chr(start + step)) for step in range(PAGE)]
    alphabet.missing[:] = False
