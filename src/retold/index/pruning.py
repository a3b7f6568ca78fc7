"""Find the best hits of `a OR b OR c` without visiting those that have only its common words.

This is MaxScore, which tantivy's Python binding does not use. It takes a word's usual score in
place of its highest possible one: that visits a third as many hits, and misses one in a hundred.
"""

from collections.abc import Callable
from itertools import accumulate
from math import log

from tantivy import Occur, Query

from retold.index.build import Opened
from retold.index.queries import Compiled, any_of

# With fewer hits than this there is nothing to save.
MANY_HITS = 3000
# What a word adds to a lifted score, over its IDF.
_USUAL_SCORE = 1.2


def with_rare_words[H](
    index: Opened, compiled: Compiled, places: int, search: Callable[[Query], tuple[H, float]]
) -> H | None:
    """`search` gives a query's hits and the score in the last place. None if it would not pay."""
    searcher = index.searcher
    if len(compiled.alternatives) < 2 or searcher.num_docs < MANY_HITS:
        return None
    counted = [(searcher.doc_freq(field, word), q) for field, word, q in compiled.alternatives]
    counted.sort(key=lambda pair: pair[0])
    visits = list(accumulate(count for count, _ in counted))

    def needing_one_of(rarest: int) -> Query:
        query = any_of([query for _, query in counted[:rarest]])
        # One at a time, since tantivy skips through a word's documents but not through a union's.
        for _, common in counted[rarest:]:
            query = Query.boolean_query([(Occur.Must, query), (Occur.Should, common)])
        if compiled.conditions:
            return Query.boolean_query([(Occur.Must, query), *compiled.conditions])
        return query

    tried = 1 + sum(count < places for count in visits)
    if visits[-1] < MANY_HITS or 3 * visits[tried - 1] > visits[-1]:
        return None
    hits, least = search(needing_one_of(tried))
    rarities = (log((searcher.num_docs + 1) / (count + 0.5)) for count, _ in reversed(counted))
    needed = sum(_USUAL_SCORE * rarity >= least for rarity in accumulate(rarities))
    if needed <= tried:
        return hits
    return search(needing_one_of(needed))[0] if 2 * visits[needed - 1] < visits[-1] else None
