"""Draw, change and print invented sentences, held as rows of word numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from retold.evaluation.vocabulary import WORD_CLASSES
from retold.runtime.arrays import Bools, Ids

# No run of this many words stands in two drawn sentences.
UNIQUE_RUN = 7
_WIDTH = 32
_BLANK = 0


class Writer:
    """Sentences are rows of one width, with blanks after their words."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._words = [""]
        self._classes = {"": range(1)}
        self._used_runs = np.empty(0, np.uint64)
        self._class_of = [range(1)]

    def _word_class(self, name: str) -> range:
        if name not in self._classes:
            base = name.removesuffix("'s")
            words = [word + name[len(base) :] for word in WORD_CLASSES.get(base, base).split()]
            self._classes[name] = range(len(self._words), len(self._words) + len(words))
            self._class_of += [self._classes[name]] * len(words)
            self._words += words
        return self._classes[name]

    def draw(self, patterns: Sequence[str], count: int) -> Ids:
        bounds = np.zeros((len(patterns), _WIDTH, 2), np.int32)
        for row, pattern in zip(bounds, patterns, strict=True):
            classes = map(self._word_class, [*pattern.split(), *[""] * _WIDTH][:_WIDTH])
            row[:] = [(words.start, words.stop) for words in classes]
        chosen = bounds[self._random.integers(len(patterns), size=count)]
        return self._random.integers(chosen[..., 0], chosen[..., 1], dtype=np.int32)

    def draw_unique(self, patterns: Sequence[str], count: int) -> Ids:
        """Draw sentences that share no long run with each other, or with any drawn so before."""
        sentences = self.draw(patterns, count)
        pending = np.arange(count)
        while (pending := pending[self._claim_runs(sentences[pending])]).size:
            sentences[pending] = self.draw(patterns, pending.size)
        return sentences

    def _claim_runs(self, sentences: Ids) -> Bools:
        """Record the sentences' runs, and say which sentences hold one that was taken."""
        rows, ends = np.nonzero(sentences[:, UNIQUE_RUN - 1 :])
        runs = np.zeros(rows.size, np.uint64)
        for step in range(UNIQUE_RUN):
            runs = runs * np.uint64(1_000_003) + sentences[rows, ends + step].astype(np.uint64)
        known = pl.Series(np.concatenate([self._used_runs, runs]))
        fresh = known.is_first_distinct().to_numpy()[self._used_runs.size :]
        self._used_runs = np.concatenate([self._used_runs, runs[fresh]])
        return np.bincount(rows[~fresh], minlength=len(sentences)) > 0

    def mutate(self, sentence: Ids, rate: float) -> Ids:
        """Change that share of the words: most are replaced, some dropped, some added to."""
        words = sentence[sentence != _BLANK].tolist()
        places = [at for at, word in enumerate(words) if self._words[word] != ","]
        changes = int(rate * len(places) + self._random.random())
        for at in sorted(self._random.choice(places, changes, replace=False), reverse=True):
            words[at : at + 1] = self._change(words[at], room=len(words) < _WIDTH)
        return np.array(words + [_BLANK] * (_WIDTH - len(words)), np.int32)

    def _change(self, word: int, *, room: bool) -> list[int]:
        own, roll = self._class_of[word], self._random.random()
        optional = [self._word_class(name) for name in ("mood", "quality", "how", "surely")]
        if roll < 0.4 and own in optional:
            return []
        if roll < 0.3 and room:
            for name, before in (("did", "how"), ("people", "mood"), ("topic", "quality")):
                if own == self._word_class(name):
                    return [self._pick(self._word_class(before)), word]
        if len(own) == 1:
            return [self._pick(self._word_class("while"))]
        other = self._pick(own[:-1])
        return [other + (other >= word)]

    def _pick(self, words: range) -> int:
        return int(self._random.integers(words.start, words.stop))

    def spell(self, sentences: Ids, end: str = ".") -> pl.Series:
        """Give each sentence as text, with a capital letter and that ending."""
        words = pl.Series([None, *self._words[1:]], dtype=pl.String).gather(sentences.ravel())
        text = words.reshape((len(sentences), _WIDTH)).arr.join(" ", ignore_nulls=True)
        text = text.str.replace_all(" ,", ",", literal=True)
        return text.str.head(1).str.to_uppercase() + text.str.slice(1) + end
