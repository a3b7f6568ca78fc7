import pickle
import random
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retold import InputError
from retold.index.request import Request
from retold.index.syntax import QueryError, parse
from tests.index.indexed import finder_of, marked, rows

TEXTS = [
    "Flood warning for the valley",
    "floor plan of the old mill",
    "A warning about the coming flood",
    "COVID-19 at the Café: what now?",
    None,
]


@pytest.fixture(scope="module")
def news():
    days = [(1605, 11, 5), (2013, 1, 1), (2013, 2, 1, 18, 30), (2013, 2, 2)]
    return finder_of(
        TEXTS,
        title=["Rivers", "Houses", None, "Flood", "Untold"],
        time=[*(datetime(*day, tzinfo=UTC) for day in days), None],
        source=["Daily", "Daily Post", "ten_GOP", "Daily Post", None],
        likes=["9", "10", "120", "-5", None],
        post=[2**60, 2**60 + 1, 3, 4, 5],
        tags=[["a b", "c"], [], ["c", None], None, ["d"]],
        user=[{"name": "Ann"}, {"name": "Bob"}, None, {"name": "Ann"}, None],
        seen=[date(1500, 1, 1), None, date(2020, 5, 5), None, None],
        **{"Account type": ["bot", "person", "bot", None, "bot"]},
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("flood", [0, 2, 3]),
        ("text:flood", [0, 2]),
        ("TITLE:flood", [3]),
        ("valley mill", [0, 1]),
        ("valley || mill", [0, 1]),
        ("flood AND warning", [0, 2]),
        ("flood && !valley", [2, 3]),
        ("flood NOT warning", [3]),
        ("flood AND NOT(valley OR coming)", [3]),
        ("+warning mill", [0, 2]),
        ("-flood", [1, 4]),
        ("valley OR NOT flood", [0, 1, 4]),
        ("mill OR flood AND valley", [0, 1]),
        ("(mill OR flood) AND valley", [0]),
        ("ORANGE ANDES NOTE mill", [1]),
        ("valley and mill", [0, 1]),
        ('"flood warning"', [0]),
        ("“flood warning”", [0]),
        ("„flood warning“", [0]),
        ('"warning flood"~3', [0, 2]),
        ('"warning flood"~2', [0]),
        ('"flo* pl*"', [1]),
        ('"what now?"', [3]),
        ("text:flo*", [0, 1, 2]),
        ("text:flo?d", [0, 2]),
        ("*oor", [1]),
        (r"floo\*", []),
        ("text:flod~1", [0, 2]),
        ("text:flod~", [0, 1, 2]),
        ("vlaley~1", [0]),
        ("covid-19", [3]),
        ("covid-1*", [3]),
        ("CAFE", [3]),
        ("cafe\N{COMBINING ACUTE ACCENT}", [3]),
        ("mill - ... [VIDEO] 10:30 https://example.org/x", [1]),
        ("Breaking: mill", [1]),
        ("source:Daily", [0]),
        ("source:daily", [0, 1, 3]),
        ('source:"Daily Post"', [1, 3]),
        ("source:(gop OR Daily)", [0, 2]),
        ("source:TEN_G*", [2]),
        ("source:*", [0, 1, 2, 3]),
        ("source:{Daily TO E]", [1, 3]),
        ('source:[Daily TO "Daily Post"}', [0]),
        ("flood source:post", [3]),
        ("flood source:post source:gop", [2, 3]),
        ("valley OR source:post", [0, 1, 3]),
        ("flood -source:post", [0, 2]),
        ("time:[2013-01-01 TO 2013-02-01]", [1, 2]),
        ("time:{2013-01-01 TO 2013-02-02}", [2]),
        ("time:[2013-02-01 18:30 TO *]", [2, 3]),
        ('time:["2013-02-01T18:30:01Z" TO *]', [3]),
        ("time:[1600 TO 1650]", [0]),
        ("time:2013-02", [2, 3]),
        ("time:<2013", [0]),
        ("time:>2013-01", [2, 3]),
        ("-time:*", [4]),
        ("seen:[0001 TO 1500]", [0]),
        ("likes:[9 TO 100]", [0, 1]),
        ("likes:{9 TO *}", [1, 2]),
        ("likes:>=10", [1, 2]),
        ("likes:-5", [3]),
        ("likes:10.0", [1]),
        (f"post:{2**60 + 1}", [1]),
        (f"post:{2**60 + 2}", []),
        ("id:[1 TO 2]", [1, 2]),
        ("tags:c", [0, 2]),
        ('tags:"b c"', []),
        ("user:ann", [0, 3]),
        ("account_type:bot", [0, 2, 4]),
        ("account-type:person", [1]),
        ("title:*", [0, 1, 3, 4]),
        *((everything, [0, 1, 2, 3, 4]) for everything in ("", " ", "*", "*:*")),
    ],
)
def test_query_finds(news, query, expected):
    assert rows(news, query) == expected


def test_all_words_joins_with_and(news):
    assert rows(news, "flood warning (valley OR mill)", all_words=True) == [0]


def test_boost_reorders(news):
    assert news.ranked(Request("valley^9 mill")) == [0, 1]
    assert news.ranked(Request("valley mill^9")) == [1, 0]


def test_a_wildcard_counts_as_much_as_a_word():
    finder = finder_of(["flood flood flood", "flood insurance costs", *["dry land here"] * 50])
    assert finder.ranked(Request("flood insur*")) == [1, 0]


@pytest.mark.parametrize(
    ("cells", "query"),
    [
        ([Decimal("1.5"), None], "[1 TO 2]"),
        ([1.5, float("nan")], "*"),
        ([True, False], "true"),
        ([[{"key": "deep"}], None], "deep"),
        ([[date(2020, 1, 1)], []], "2020-01-01"),
        ([timedelta(1), None], "*"),
        (["word " + "x" * 70_000, "other"], "word"),
        ([b"\xff", None], "* OR id:0"),
        ([[{"key": b"\xff"}], None], "* OR id:0"),
        ([None, None], "* OR id:0"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_any_kind_of_column_is_indexed(cells, query):
    assert rows(finder_of(["a", "b"], extra=cells), f"extra:{query}") == [0]


def test_a_fuzzy_word_prefers_its_own_spelling(news):
    assert news.ranked(Request("text:floor~1"))[0] == 1


@pytest.mark.parametrize(
    ("spot", "problem"),
    [
        ("flood AND▶", "ends too soon"),
        ("▶AND flood", "each side"),
        ("a OR ▶OR b", "each side"),
        ("(flood▶", "still open"),
        ("flood▶)", "closes nothing"),
        ('é🙂 ▶"flood', "no partner"),
        ("a ▶sorce:x", "no field 'sorce'.*source"),
        ("time:▶[2013-13-01 TO *]", "not a time"),
        ("time:▶yesterday", "not a time"),
        ("time:▶[2014 TO 2013]", "Swap"),
        ("likes:▶[5 TO 1]", "Swap"),
        ("▶time:[2013 to 2014]", "capitals"),
        ("likes:▶many", "numbers"),
        ("▶[a TO b]", "needs a field"),
        ("▶flood~3", "~1 or ~2"),
        ("▶flo*~1", "~1 or ~2"),
        ("▶" + "a" * 100 + "~1", "64 letters"),
        ('▶"a b"~', "distance"),
        ('▶"a b"~99999999999', "distance"),
        ("flood▶^", "boost"),
        ("flood▶^0", "boost"),
        ("(flood▶^999)^999", "boost"),
        ("▶/flo.d/", "Regular"),
        ("▶...", "no word"),
        ("▶*e*", "too many words"),
        ("▶*ab" + "?" * 40 + "c", "too many words"),
        ("ab* " * 20 + "▶ab*", "20 wildcard"),
        ("a " * 500 + "▶a", "500 words"),
        ('▶"' + "a " * 51 + '"~9', "50 words"),
        ('▶"' + "a* " * 21 + '"', "20 wildcard"),
        ("a " * 2000 + "▶a", "4,000 characters"),
        ("-(" * 41 + "▶" + "-(" * 900 + "a" + ")" * 941, "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_query_is_refused_at_the_spot(news, spot, problem):
    with pytest.raises(QueryError, match=problem) as raised:
        rows(news, spot.replace("▶", ""))
    assert raised.value.position == spot.index("▶")
    assert len(str(raised.value)) < 300
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_wildcard_in_a_phrase_has_a_limit():
    finder = finder_of([" ".join(f"ab{number} x" for number in range(20_000))])
    assert rows(finder, "ab*") == [0]
    with pytest.raises(InputError, match="too many words"):
        rows(finder, '"ab* x"')


PIECES = [
    *'()[]{}"*?~^:\\+-!/<>= .',
    "AND",
    "OR",
    "NOT",
    " TO ",
    "flood",
    "1",
    "中",
    "\ud800",
    "\0",
]
PIECES += ["time:", "likes:", "source:", "id:", "tags:", "title:", "2013", " "]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_query_is_answered_or_refused_with_a_place(news, query):
    try:
        assert news.search(Request(query), count=True).total <= len(TEXTS)
    except QueryError as error:
        assert 0 <= error.position <= len(query)


WORDS = ["cat", "cart", "card", "dog", "dig", "do", "bird"]
word = st.sampled_from(WORDS)


def holds_near(words, first, second, slop):
    places = [[at for at, each in enumerate(words) if each == one] for one in (first, second)]
    return any(abs(b - a - 1) <= slop for a in places[0] for b in places[1])


def joined(operator, combine):
    return lambda a, b: (f"({a[0]} {operator} {b[0]})", lambda w: combine(a[1](w), b[1](w)))


def wildcard(pattern):
    return pattern, lambda words: any(fnmatchcase(each, pattern) for each in words)


def near(pair, slop):
    return f'"{pair[0]} {pair[1]}"~{slop}', lambda words: holds_near(words, *pair, slop)


leaves = st.one_of(
    st.builds(wildcard, word | st.sampled_from(["ca*", "d?g", "*rd", "c*t", "do?"])),
    st.builds(near, st.lists(word, min_size=2, max_size=2, unique=True), st.integers(0, 3)),
)
trees = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(joined("AND", lambda a, b: a and b), inner, inner),
        st.builds(joined("OR", lambda a, b: a or b), inner, inner),
        st.builds(joined("", lambda a, b: a or b), inner, inner),
        st.builds(joined("NOT", lambda a, b: a and not b), inner, inner),
        st.builds(joined("OR NOT", lambda a, b: a or not b), inner, inner),
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def drawn():
    draw = random.Random(0)
    texts = [" ".join(draw.choices(WORDS, k=draw.randint(1, 6))) for _ in range(300)]
    return finder_of(texts), texts


@settings(max_examples=200)
@given(trees)
def test_queries_match_a_naive_twin(drawn, tree):
    (finder, texts), (query, holds) = drawn, tree
    assert rows(finder, query) == [row for row, text in enumerate(texts) if holds(text.split())]


@given(leaves.map(lambda leaf: leaf[0]) | st.from_regex(r"[acdgort]{2,4}~[12]", fullmatch=True))
def test_just_the_hits_have_highlights(drawn, query):
    finder, texts = drawn
    highlighted = [row for row, text in enumerate(texts[:80]) if marked(finder, query, text)]
    assert highlighted == [row for row in rows(finder, query) if row < 80]


@given(st.from_regex(r"\w(\w|AND|OR| ){0,12}", fullmatch=True))
def test_mere_words_parse_as_the_grammar_has_them(query):
    def outcome(text):
        try:
            return parse(text)
        except QueryError as error:
            return error.problem

    assert outcome(query) == outcome(f"{query}\t")


def test_the_message_shows_the_spot(news):
    with pytest.raises(QueryError, match=re.escape("character 7 of the query: flood ▶) plan")):
        rows(news, "flood ) plan")
