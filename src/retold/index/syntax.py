"""Lucene's query syntax, parsed into a tree."""

import re
from functools import cache
from typing import Literal, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from retold.index.words import fold
from retold.runtime.errors import InputError
from retold.runtime.limits import LONGEST_QUERY

_CONTEXT = 30
_WORD = re.compile(r"\w+")
_MERE_WORDS = re.compile(r"\w[\w ]*")
_OPERATOR = re.compile("AND|OR|NOT")

_GRAMMAR = r"""
?group: either+
?either: both (_OR both)*
?both: signed (_AND signed)*
?signed: boosted | (SIGN | NOT) signed
?boosted: fielded BOOST?
?fielded: atom | FIELD (atom | comparison)
?atom: term | phrase | range | _OPEN group _CLOSE
term: TERM NEAR?
phrase: PHRASE NEAR?
range: RANGE
comparison: COMPARISON

_OR.3: /(OR|\|\|)(?![^\s("“„])/
_AND.3: /(AND|&&)(?![^\s("“„])/
NOT.3: /NOT(?![^\s("“„])/
SIGN.2: /[-+!](?=[^-+!\s)])/
FIELD.2: /[^\W\d][\w.\-]*:(?!\/\/)\s?/
RANGE.2: /[\[{][^\[\]{}]+\sTO\s[^\[\]{}]+[\]}]/
COMPARISON.2: /[<>]=?[^\s()^]+/
PHRASE: /["“„](\\.|[^"“”\\])*["“”]/s
TERM: /(?!(AND|OR|NOT)(?![^\s()"“„]))(\\.|[^\s()"“”„^~\\])+/s
NEAR: /~[\d.]*/
BOOST: /\^[\d.]*/
_OPEN: "("
_CLOSE: ")"
%ignore /\s+/
"""


class QueryError(InputError):
    """A fault in a query, at the code point `position`."""

    def __init__(self, problem: str, query: str, position: int) -> None:
        super().__init__(problem, query, position)
        self.problem, self.query, self.position = problem, query, position

    def __str__(self) -> str:
        start, stop = max(self.position - _CONTEXT, 0), self.position + _CONTEXT
        spot = f"{self.query[start : self.position]}▶{self.query[self.position : stop]}"
        spot = f"{'…' * (start > 0)}{' '.join(spot.split())}{'…' * (stop < len(self.query))}"
        return f"{self.problem} See character {self.position + 1} of the query: {spot}"


class Words(NamedTuple):
    """A term or a phrase as typed, with its backslashes and the number after any tilde."""

    at: int
    text: str
    quoted: bool = False
    near: str | None = None


class Range(NamedTuple):
    at: int
    low: str | None
    high: str | None
    with_low: bool = True
    with_high: bool = True


class Fielded(NamedTuple):
    at: int
    name: str
    spaced: bool
    inner: Node


class Boosted(NamedTuple):
    at: int
    factor: str
    inner: Node


class Signed(NamedTuple):
    at: int
    required: bool
    inner: Node


class Group(NamedTuple):
    at: int
    operator: Literal["AND", "OR", ""]
    members: tuple[Node, ...]


type Node = Words | Range | Fielded | Boosted | Signed | Group


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL) if "\\" in text else text


def as_plain_words(text: str) -> str:
    """Give a query for a text's words, whatever brackets or operators it holds."""
    return " ".join(fold(text).split()) or "."


def _at(token: Token) -> int:
    return token.start_pos or 0


def _bound(text: str) -> str | None:
    return None if text.strip() == "*" else unescape(text.strip().strip('"“”'))


@v_args(inline=True)
class _Nodes(Transformer[Token, Node]):
    def group(self, *members: Node) -> Node:
        return Group(members[0].at, "", members)

    def either(self, *members: Node) -> Node:
        return Group(members[0].at, "OR", members)

    def both(self, *members: Node) -> Node:
        return Group(members[0].at, "AND", members)

    def signed(self, sign: Token, inner: Node) -> Node:
        return Signed(_at(sign), sign == "+", inner)

    def boosted(self, inner: Node, boost: Token) -> Node:
        return Boosted(_at(boost), boost[1:], inner)

    def fielded(self, field: Token, inner: Node) -> Node:
        return Fielded(_at(field), field.partition(":")[0], field[-1] != ":", inner)

    def term(self, term: Token, near: Token | None = None) -> Node:
        return Words(_at(term), str(term), False, near and near[1:])

    def phrase(self, phrase: Token, near: Token | None = None) -> Node:
        return Words(_at(phrase), phrase[1:-1], True, near and near[1:])

    def range(self, text: Token) -> Node:
        low, high = re.split(r"\sTO\s", text[1:-1], maxsplit=1)
        return Range(_at(text), _bound(low), _bound(high), text[0] == "[", text[-1] == "]")

    def comparison(self, text: Token) -> Node:
        bound, closed = _bound(text.lstrip("<>=")), text[1] == "="
        if text[0] == ">":
            return Range(_at(text), bound, None, with_low=closed)
        return Range(_at(text), None, bound, with_high=closed)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="group", parser="lalr", transformer=_Nodes())


def _explain(error: UnexpectedInput, query: str) -> QueryError:
    at = error.pos_in_stream or 0
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        if "_CLOSE" in error.expected:
            return QueryError("A bracket is still open. Close it with ).", query, len(query))
        return QueryError("The query ends too soon. Add what to look for.", query, len(query))
    if query[at] in '"“”„':
        problem = 'This quotation mark has no partner. Add one, or write \\" for the mark itself.'
    elif query[at] in "^~\\":
        problem = f"{query[at]} cannot stand here. Write \\{query[at]} for the character itself."
    elif query[at] == ")":
        problem = "This bracket closes nothing, or too soon. Remove it, or put a word before it."
    else:
        problem = (
            "An operator needs a word on each side. To find the word itself, put it in quotes."
        )
    return QueryError(problem, query, at)


def parse(query: str) -> Node:
    if len(query) > LONGEST_QUERY:
        problem = f"A query may have {LONGEST_QUERY:,} characters. Shorten it."
        raise QueryError(problem, query, LONGEST_QUERY)
    # Most queries are mere words, and the grammar would take a fifth of their search's time.
    if _MERE_WORDS.fullmatch(query) and not _OPERATOR.search(query):
        words = tuple(Words(word.start(), word[0]) for word in _WORD.finditer(query))
        return words[0] if len(words) == 1 else Group(0, "", words)
    try:
        tree: Node = _parser().parse(query)  # type: ignore[assignment]
    except UnexpectedInput as error:
        raise _explain(error, query) from None
    return tree
