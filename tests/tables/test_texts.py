"""Texts that are a chat, or several columns."""

import json

import pandas as pd
import polars as pl
import pytest

import retold
from retold import InputError
from retold.tables.documents import Columns, read_documents
from retold.tables.edges import read_edges

RULES = "You are a careful assistant, who answers briefly and never guesses at anything. " * 9
TALKS = [("Name a tree", "An oak"), ("Add two and two", "Four"), ("Name a tree", "An oak")]
TEXTS = ["\n\n".join(talk) for talk in TALKS]
PEOPLE = {"First Name": ["Ada", None, None], "Last Name": ["Okafor", "Lind", None]}


def chat(talk, speaker="role", words="content", wrap=str):
    turns = zip(["system", "user", "assistant"], [RULES, *talk], strict=True)
    return [{speaker: who, words: wrap(text)} for who, text in turns]


def in_parts(text):
    return [{"type": "text", "text": text}, {"type": "image"}]


def save(path, records):
    if path.suffix == ".parquet":
        pl.DataFrame(records).write_parquet(path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(records, indent=1))
    else:
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet"])
@pytest.mark.parametrize(
    "record",
    [
        lambda talk: {"messages": chat(talk)},
        lambda talk: {"messages": chat(talk, wrap=in_parts)},
        lambda talk: {"conversations": chat(talk, "from", "value")},
        lambda talk: {"title": "New chat", "split": "train", "data": {"turns": chat(talk)}},
    ],
)
@pytest.mark.parametrize("count", [1, 3])
def test_a_chat_is_one_row_without_its_system_turn(tmp_path, name, record, count):
    path = save(tmp_path / name, list(map(record, TALKS[:count])))
    assert read_documents(path).texts.to_list() == TEXTS[:count]


def test_only_some_turns_are_in_parts(tmp_path):
    talks = [('Say "é"\nnow', "é"), ('[{"type": "text", "text": "\\x"}] is broken', "Yes")]
    records = [{"messages": chat(talks[0], wrap=in_parts)}, {"messages": chat(talks[1])}]
    texts = read_documents(save(tmp_path / "a.jsonl", records)).texts
    assert texts.to_list() == ["\n\n".join(talk) for talk in talks]


def test_chats_that_call_other_tools_differ(tmp_path):
    def calling(name, arguments):
        calls = [{"function": {"name": name, "arguments": arguments}}]
        turn = {"role": "assistant", "content": None, "tool_calls": calls}
        return {"messages": [*chat(TALKS[0]), turn]}

    weather, post = calling("weather", "Oslo tomorrow"), calling("send_letter", "to my landlord")
    path = save(tmp_path / "a.jsonl", [{"messages": chat(TALKS[0])}, weather, post, weather])
    assert read_documents(path).texts[0] == TEXTS[0]
    assert retold.dedupe(path).table["representative"].to_list() == [0, 1, 2, 1]


def test_chats_that_pandas_read_from_parquet(tmp_path):
    path = save(tmp_path / "a.parquet", [{"messages": chat(talk)} for talk in TALKS])
    assert read_documents(pd.read_parquet(path)).texts.to_list() == TEXTS


def test_dedupe_keeps_whole_chats(tmp_path):
    records = [{"messages": chat(talk)} for talk in TALKS]
    train, test = save(tmp_path / "a.jsonl", records), save(tmp_path / "b.jsonl", records[1:2])
    retold.dedupe(train, against=test, keep=tmp_path / "clean.jsonl")
    assert json.loads((tmp_path / "clean.jsonl").read_text()) == records[0]


def test_edges_with_a_value_are_no_chat(tmp_path):
    path = save(tmp_path / "a.json", {"edges": [{"from": "a", "to": "b", "value": 2}]})
    assert read_edges(path).height == 1


def test_several_columns_are_one_text():
    columns = Columns("first name, last name")
    assert read_documents(PEOPLE, columns).texts.to_list() == ["Ada Okafor", "Lind", None]
    chosen = Columns("first name,last name", where="text LIKE '%a O%'")
    assert read_documents(PEOPLE, chosen).ids.to_list() == [0]
    with pytest.raises(InputError, match="no column 'surname'"):
        read_documents(PEOPLE, Columns("first name,surname"))


def test_a_name_with_a_comma_is_still_one_column():
    table = {"last": ["a"], "first": ["b"], "Last, First": ["c"]}
    assert read_documents(table, Columns("last,first")).texts.to_list() == ["c"]


def test_the_other_table_is_read_by_the_same_columns(tmp_path):
    other = tmp_path / "other.csv"
    other.write_text("Members in May\n\nlast_name,first_name\nOkafor,Bo\nOkafor,Ada\n")
    found = retold.dedupe(PEOPLE, text="First Name,Last Name", against=other)
    assert found.table["against"].to_list() == [1, None, None]


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (lambda talk: {"messages": chat(talk)}, None),
        (lambda talk: {"prompt": talk[0], "answer": talk[1]}, "prompt,answer"),
    ],
)
def test_a_stream_is_read_alike(tmp_path, record, text):
    path = save(tmp_path / "a.jsonl", list(map(record, TALKS)))
    found = retold.trends(path, text=text, window="all", where="text LIKE '%oak'")
    assert found["term", "count"].rows() == [("name a tree an oak", 2)]
