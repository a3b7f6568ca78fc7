"""Turn a parsed query into tantivy's, and note the words to mark in its hits."""

import re
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from tantivy import Occur, Query

from retold.index.build import Opened
from retold.index.fields import Field, query_name
from retold.index.highlight import Pattern, is_wild, wildcard_regex
from retold.index.syntax import (
    Boosted,
    Fielded,
    Group,
    Node,
    QueryError,
    Range,
    Signed,
    Words,
    parse,
    unescape,
)
from retold.index.values import range_query
from retold.index.words import fold
from retold.runtime.errors import InputError
from retold.runtime.limits import DEEPEST_QUERY, MOST_EXPANSIONS, MOST_QUERY_WORDS

MOST_NEAR_WORDS = 50
LONGEST_FUZZY = 64
MOST_SLOP = 1000
MOST_BOOST = 1000

_DIGITS_IN_FLOAT = 15
_WILDCARD = re.compile(r"\\.|([*?])", re.DOTALL)
_STAR_AFTER_WORD = re.compile(r"\\.|(?<=\w)(\*)", re.DOTALL)
_TOO_WIDE = "This wildcard could match too many words. Give it more letters, or fewer * and ?."


class _Place(NamedTuple):
    """What a clause inherits from those around it. Its boost is zero under a NOT."""

    fields: Sequence[Field]
    boost: float = 1.0
    depth: int = 0


def any_of(queries: Sequence[Query]) -> Query:
    if len(queries) == 1:
        return queries[0]
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


def _pieces(node: Words) -> list[str]:
    """Split what was typed into literal text, at even places, and wildcards, at odd ones."""
    pieces: list[str] = []
    start = 0
    for found in (_STAR_AFTER_WORD if node.quoted else _WILDCARD).finditer(node.text):
        if found[1]:
            pieces += node.text[start : found.start()], found[1]
            start = found.end()
    return [unescape(piece) for piece in (*pieces, node.text[start:])]


class Compiled(NamedTuple):
    query: Query
    # What its hits were found by.
    patterns: list[Pattern]
    # If it asks for any of some words: each one's field, spelling and query, and the other clauses.
    alternatives: list[tuple[str, str, Query]]
    conditions: list[tuple[Occur, Query]]

    def narrowed(self, condition: Query) -> Compiled:
        query, conditions = self.query.and_must_match(condition), [(Occur.Must, condition)]
        return self._replace(query=query, conditions=self.conditions + conditions)


class Compiler:
    """Compiles one query."""

    def __init__(self, index: Opened, defaults: Sequence[Field], all_words: bool) -> None:
        self._index, self._defaults, self._all_words = index, defaults, all_words
        self._query, self._has_one_term = "", False
        self._word_count = self._expansions = 0
        self._patterns: list[Pattern] = []
        self._plain_words: dict[Query, str] = {}
        self._outermost: list[tuple[Occur, Query]] = []

    def compile(self, query: str) -> Compiled:
        self._query = query = query.encode(errors="replace").decode()
        if query.strip() in ("", "*:*"):
            return Compiled(Query.all_query(), [], [], [])
        tree = parse(query)
        self._has_one_term = isinstance(tree, Words)
        if (compiled := self._clause(tree, _Place(self._defaults))) is None:
            raise QueryError("There is no word to look for. Punctuation is not indexed.", query, 0)
        field, words = self._defaults[0].words or "", self._plain_words
        wanted = [clause for occur, clause in self._outermost if occur != Occur.MustNot]
        others = [clause for clause in self._outermost if clause[0] != Occur.Should]
        if len(wanted) + len(others) > len(self._outermost) or not words.keys() >= {*wanted}:
            wanted = []
        return Compiled(compiled, self._patterns, [(field, words[q], q) for q in wanted], others)

    def _clause(self, node: Node, place: _Place) -> Query | None:
        """Give None for mere punctuation."""
        try:
            if place.depth > DEEPEST_QUERY:
                raise InputError(f"Clauses may be nested {DEEPEST_QUERY} deep. Use fewer brackets.")
            place = _Place(place.fields, place.boost, place.depth + 1)
            match node:
                case Words():
                    return self._words(node, place)
                case Group():
                    return self._group(node, place)
                case Signed():
                    return self._group(Group(node.at, "", (node,)), place)
                case Fielded():
                    return self._fielded(node, place)
                case Boosted():
                    return self._boosted(node, place)
                case Range():
                    return range_query(self._index, place.fields[0], node)
        except QueryError:
            raise
        except InputError as error:
            raise QueryError(str(error), self._query, node.at) from None

    def _field(self, name: str) -> Field | None:
        name = query_name(name)
        return next((each for each in self._index.fields if query_name(each.name) == name), None)

    def _fielded(self, node: Fielded, place: _Place) -> Query | None:
        if field := self._field(node.name):
            inner = node.inner
            if isinstance(inner, Words) and not inner.quoted and inner.text[0] in "[{":
                raise InputError(
                    f"Write a range as {node.name}:[low TO high], with TO in capitals."
                )
            return self._clause(inner, place._replace(fields=[field])) or Query.empty_query()
        if node.spaced:  # As in a pasted "Breaking: flood".
            return self._group(Group(node.at, "", (Words(node.at, node.name), node.inner)), place)
        names = ", ".join(query_name(field.name) for field in self._index.fields)
        raise InputError(f"There is no field {node.name!r}. Put it in quotes, or use: {names}.")

    def _boosted(self, node: Boosted, place: _Place) -> Query | None:
        factor = float(node.factor) if re.fullmatch(r"\d*\.?\d+", node.factor) else 0.0
        if factor <= 0 or max(factor, factor * place.boost) > MOST_BOOST:
            raise InputError(f"A boost is a number above 0 and up to {MOST_BOOST:,}, as in word^2.")
        inner = self._clause(node.inner, place._replace(boost=place.boost * factor))
        return inner and Query.boost_query(inner, factor)

    def _narrowed_field(self, node: Node) -> Field | None:
        field = self._field(node.name) if isinstance(node, Fielded) else None
        return field if field and field.kind != "prose" else None

    def _group(self, group: Group, place: _Place) -> Query | None:
        plain = Occur.Should
        if group.operator == "AND" or (self._all_words and not group.operator):
            plain = Occur.Must
        clauses: list[tuple[Occur, Query]] = []
        narrowing: dict[Field, list[Query]] = {}
        for written in group.members:
            member, occur, inner = written, plain, place
            if isinstance(written, Signed) and group.operator != "OR":
                member, occur = written.inner, Occur.Must
                if not written.required:
                    occur, inner = Occur.MustNot, place._replace(boost=0)
            if not (query := self._clause(member, inner)):
                continue
            if not group.operator and (field := self._narrowed_field(written)):
                narrowing.setdefault(field, []).append(query)
            else:
                clauses.append((occur, query))
        if not clauses and not narrowing:
            return None
        if all(occur == Occur.MustNot for occur, _ in clauses):
            clauses.append((Occur.Must, Query.all_query()))
        if place.depth == 1 and not narrowing:
            self._outermost = clauses
        query = Query.boolean_query(clauses)
        if narrowing:
            return query.and_must_match(*(unscored(any_of(each)) for each in narrowing.values()))
        return query

    def _words(self, node: Words, place: _Place) -> Query | None:
        first, schema = place.fields[0], self._index.schema
        if not node.quoted and node.text == "*":
            if first.kind != "prose":
                return range_query(self._index, first, Range(node.at, None, None))
            if place.fields is self._defaults:
                return Query.all_query()
            self._spend()
            return Query.regex_query(schema, first.words or "", ".+")
        if not node.quoted and len(node.text) > 2 and node.text[0] == "/" == node.text[-1]:
            raise InputError("Regular expressions are not offered. Use * and ?, or quotes.")
        pieces = _pieces(node)
        if first.kind != "prose" and (whole := self._whole_value(node, pieces, first)):
            return Query.const_score_query(whole, 1.0)
        folded = "".join(piece if at % 2 else fold(piece) for at, piece in enumerate(pieces))
        if not (words := [word for word in folded.split() if word.strip("*?")]):
            return None
        pattern = Pattern(words, *self._nearness(node, words), place.boost)
        if first.kind == "prose" and place.boost:
            self._patterns.append(pattern)
        self._spend(len(words), bool(pattern.edits) + sum(map(is_wild, words)))
        query = any_of([self._matching(pattern, field.words or "") for field in place.fields])
        if place.fields is self._defaults and len(pieces) == len(words) == 1 and not pattern.edits:
            self._plain_words[query] = words[0]
        return query

    def _whole_value(self, node: Words, pieces: list[str], field: Field) -> Query | None:
        """Give None to have a label's words matched, if no row has just this value."""
        schema, text = self._index.schema, "".join(pieces)
        if field.value and node.near is None and self._index.searcher.doc_freq(field.value, text):
            return Query.term_query(schema, field.value, text, "basic")
        if field.words:
            return None
        if node.near is not None:
            raise InputError(f"{field.name} holds no words, so ~ does not apply. Remove it.")
        if field.value and len(pieces) > 1:
            self._spend()
            parts = (
                wildcard_regex(piece) if at % 2 else "".join(f"\\x{{{ord(c):x}}}" for c in piece)
                for at, piece in enumerate(pieces)
            )
            return self._regex(field.value, ["".join(parts)])
        if field.kind == "key" or (field.kind == "number" and len(text) > _DIGITS_IN_FLOAT):
            return Query.empty_query()  # As floats, two long ids could be equal.
        return range_query(self._index, field, Range(node.at, text, text))

    def _nearness(self, node: Words, words: list[str]) -> tuple[int, int]:
        """Give the slop of a phrase, and the edits of a fuzzy word."""
        if node.near is None:
            return 0, 0
        if node.quoted:
            if not node.near.isdecimal() or int(node.near) > MOST_SLOP:
                raise InputError(f'Give a phrase a distance up to {MOST_SLOP:,}, as in "a b"~3.')
            if len(words) > MOST_NEAR_WORDS:
                raise InputError(f"A phrase with ~ may have {MOST_NEAR_WORDS} words. Shorten it.")
            return int(node.near), 0
        if len(words) > 1 or is_wild(words[0]) or node.near not in ("", "0", "1", "2"):
            raise InputError("A fuzzy term is one word, without wildcards, and then ~1 or ~2.")
        if len(words[0]) > LONGEST_FUZZY:
            raise InputError(f"A fuzzy word may have {LONGEST_FUZZY} letters. Remove the ~.")
        return 0, int(node.near or 2)

    def _spend(self, words: int = 1, expansions: int = 1) -> None:
        self._word_count += words
        self._expansions += expansions
        if self._word_count > MOST_QUERY_WORDS:
            raise InputError(f"A query may have {MOST_QUERY_WORDS} words. Shorten it.")
        if self._expansions > MOST_EXPANSIONS:
            raise InputError(f"A query may have {MOST_EXPANSIONS} wildcard or fuzzy terms.")

    def _regex(self, name: str, parts: Sequence[str], slop: int = 0) -> Query:
        schema = self._index.schema
        try:
            each = [Query.regex_query(schema, name, part) for part in parts]
        except ValueError:  # The automaton would have too many states.
            raise InputError(_TOO_WIDE) from None
        return each[0] if len(each) == 1 else Query.regex_phrase_query(schema, name, [*parts], slop)

    def _matching(self, pattern: Pattern, name: str) -> Query:
        schema, words = self._index.schema, pattern.words
        if wild := [word for word in words if is_wild(word)]:
            if any(word[0] in "*?" and len(re.sub("[*?]", "", word)) < 2 for word in wild):
                raise InputError(_TOO_WIDE)
            query = self._regex(name, list(map(wildcard_regex, words)), pattern.slop)
            return query if len(words) > 1 else self._by_rarity(query)
        if len(words) > 1:
            return Query.phrase_query(schema, name, [*words], pattern.slop)
        exact = Query.term_query(schema, name, words[0], "freq")
        if pattern.edits:  # The word itself scores more than its near misses.
            near = Query.fuzzy_term_query(schema, name, words[0], pattern.edits)
            return any_of([exact, self._by_rarity(near)])
        return exact

    def _by_rarity(self, expansion: Query) -> Query:
        """Score many spellings as BM25 would one word. At tantivy's 1, other words drown them."""
        if self._has_one_term:
            return expansion
        searcher = self._index.searcher
        holders = searcher.search(expansion, 1).count  # type: ignore[attr-defined]
        return Query.const_score_query(expansion, log((searcher.num_docs + 1) / (holders + 0.5)))
