"""Dates in other languages, put into English by the names in Unicode's CLDR."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

import polars as pl

_ENGLISH = (
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday the of at st nd rd th"
)
MONTHS = [name[:3] for name in _ENGLISH.split()[:12]]
_LANGUAGES = (
    "af ar be bg bs ca cs cy da de de_AT el es et fi fr gl hi hr hu id is it lt mk ms "
    "nb nl pl pt ro ru sk sl sq sr sr_Latn sv sw tr uk"
)
# What people write round a date, beside the words of CLDR's patterns.
_FILLERS = "a à alle am às del den el er il kl las le o om uhr um в года году року"
_WORD = r"\pL[\pL\pM]*"


def _spellings(name: str) -> set[str]:
    """As it is, and as typed without accents."""
    name = unicodedata.normalize("NFKC", name).lower()
    return {name, re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))}


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s.,'’-]+", text) if word]


@cache
def _vocabulary(language: str) -> dict[str, str]:
    """Each word of a date, as an English month or as nothing."""
    from babel import Locale

    locale = Locale.parse(language)
    patterns = [*locale.date_formats.values(), *locale.datetime_formats.values()]
    literal = " ".join(re.findall(r"'([^']*)'", " ".join(map(str, patterns))))
    meanings = dict.fromkeys(_words(f"{_FILLERS} {literal}"), "")
    for names, english in ((locale.days, [""] * 13), (locale.months, ["", *MONTHS])):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for number, name in names[context][width].items():
                    # Of the Catalan "de març", only the last word names the month.
                    words = _words(name)[-1:] if english[number] else _words(name)
                    meanings |= dict.fromkeys(words, english[number])
    return {each: meaning for word, meaning in meanings.items() for each in _spellings(word)}


def _meanings(words: set[str]) -> dict[str, str]:
    """The language that knows most of the words decides: "listopad" is October only in Croatian."""
    claims: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for vocabulary in map(_vocabulary, _LANGUAGES.split()):
        known = words & vocabulary.keys()
        for word in known:
            claims[word][len(known)].add(vocabulary[word])
    best = {word: by_rank[max(by_rank)] for word, by_rank in claims.items()}
    return {word: found.pop() for word, found in best.items() if len(found) == 1}


def in_english(dates: pl.Series) -> pl.Series:
    """Dates come in lower case. A word that is unknown or unclear stays, and spoils its date."""
    dates = dates.str.replace_all("[年月日년월일]", " ")
    dated = dates.filter(dates.str.contains(r"\d\d"))
    found = set(dated.str.extract_all(_WORD).explode().drop_nulls().unique())
    starts = {name[:end] for name in _ENGLISH.split() for end in range(min(3, len(name)), 10)}
    if not (foreign := found - starts) or not (meanings := _meanings(foreign)):
        return dates
    words = dates.str.extract_all(rf"{_WORD}|\d+(?:st|nd|rd|th)?|[^\s,،./'’-]")
    english = words.list.eval(pl.element().replace(meanings)).list.join(" ")
    # Tuesday is "mar" in French, Italian and Spanish.
    english = english.str.replace(rf"^\s*mar +(\d+ +({'|'.join(MONTHS)}))", "$1")
    # A word before a bare year may say "before" or "after".
    return dates.zip_with(english.str.contains(r"^\s*\d+\s*$").fill_null(True), english)
