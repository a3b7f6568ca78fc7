"""Passages, from a JSON Lines file to the result.

A file named *-docs.* with a *-pairs.* beside it is scored as PAN's text alignment task. Any
other gets damaged copies of its own passages planted in it, and is scored on finding them.
"""

import random
import string
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

import retold
from benchmarks.harness import Contender, Trial
from retold.evaluation.alignment import score_alignments

PAN_MIN_WORDS = 30
PLANTED = 500

type Damage = Callable[[list[str], list[str], random.Random], str]


def describe(found: pl.DataFrame, gold: pl.DataFrame) -> str:
    scores = score_alignments(found, gold)
    return ", ".join(f"{name} {value:.3f}" for name, value in list(scores._asdict().items())[:4])


def pan(path: Path, pairs: pl.DataFrame, min_words: int, threads: int) -> Trial:
    run = partial(retold.passages, path, pairs=pairs, min_words=min_words, threads=threads)
    run()
    return Trial(run, lambda found: describe(found, pairs))


def pan_contenders(path: Path, pairs: pl.DataFrame) -> list[Contender]:
    # The constants were chosen on the pairs whose first document falls in the even half.
    odd = pl.Series([zlib.crc32(name.encode()) % 2 == 1 for name in pairs["a"]])
    parts = {"all pairs": pairs, "tuning half": pairs.filter(~odd), "other half": pairs.filter(odd)}
    for (kind,), part in pairs.sort("obfuscation").group_by("obfuscation", maintain_order=True):
        if part["cases"].list.len().sum():
            parts[kind] = part
    settings = [(name, part, PAN_MIN_WORDS) for name, part in parts.items()]
    settings += [("all pairs", pairs, min_words) for min_words in (8, 20, 40)]
    return [
        Contender(f"{name}, --min-words {least}", "retold", partial(pan, path, part, least))
        for name, part, least in settings
    ]


def edit_words(rate: float, words: list[str], spare: list[str], chance: random.Random) -> str:
    """Replace, drop or add to that share of the words."""
    edited = []
    for word in words:
        edits = [[chance.choice(spare)], [], [word, chance.choice(spare)]]
        edited += chance.choice(edits) if chance.random() < rate else [word]
    return " ".join(edited)


def misread(rate: float, words: list[str], spare: list[str], chance: random.Random) -> str:
    """Replace, drop or split after that share of the characters, spaces included."""
    edited = []
    for letter in " ".join(words):
        edits = [*chance.choices(string.ascii_lowercase, k=4), "", letter + " "]
        edited.append(chance.choice(edits) if chance.random() < rate else letter)
    return "".join(edited)


def plant(texts: list[str], size: int, damage: Damage) -> tuple[list[str], pl.DataFrame]:
    """Add texts that each hold a damaged passage between shuffled words."""
    chance, texts, gold = random.Random(0), [" ".join(text.split()) for text in texts], []
    long_rows = [row for row, text in enumerate(texts) if text.count(" ") > 2 * size]
    for row in chance.sample(long_rows, min(PLANTED, len(long_rows))):
        words, spare = texts[row].split(), texts[chance.choice(long_rows)].split()
        first = chance.randrange(1, len(words) - size)
        start, passage = len(" ".join(words[:first])) + 1, words[first : first + size]
        before, after = (" ".join(chance.choices(spare, k=50)) for _ in range(2))
        copy = damage(passage, spare, chance)
        original = (row, start, start + len(" ".join(passage)))
        gold.append((*original, len(texts), len(before) + 1, len(before) + 1 + len(copy)))
        texts.append(f"{before} {copy} {after}")
    schema = ["a", "a_start", "a_end", "b", "b_start", "b_end"]
    return texts, pl.DataFrame(gold, schema, orient="row")


def planted(path: Path, size: int, damage: Damage, shingle: int, threads: int) -> Trial:
    texts, gold = plant(pl.read_ndjson(path)["text"].drop_nulls().to_list(), size, damage)

    def quality(found: pl.DataFrame) -> str:
        found = found.join(gold, on=["a", "b"], how="semi")
        return f"found {found['b'].n_unique() / len(gold):.3f}, {describe(found, gold)}"

    retold.passages(texts[:10])
    return Trial(partial(retold.passages, texts, shingle=shingle, threads=threads), quality)


def whole(path: Path, threads: int) -> Trial:
    run = partial(retold.passages, path, threads=threads)
    run()
    return Trial(run, lambda found: f"{len(found):,} passages")


def contenders(path: Path) -> list[Contender]:
    pairs = path.with_name(path.name.replace("-docs.", "-pairs."))
    if pairs != path:
        return pan_contenders(path, pl.read_ndjson(pairs, infer_schema_length=None))
    cases = {
        "20 words, 15% edited": (20, partial(edit_words, 0.15), 5),
        "60 words, 30% edited": (60, partial(edit_words, 0.3), 5),
        "60 words, 5% of characters misread": (60, partial(misread, 0.05), 5),
        "60 words, 10% of characters misread": (60, partial(misread, 0.1), 5),
        "60 words, 10% of characters misread, --shingle 3": (60, partial(misread, 0.1), 3),
    }
    return [
        Contender("file to passages", "retold", partial(whole, path)),
        *(Contender(name, "retold", partial(planted, path, *case)) for name, case in cases.items()),
    ]
