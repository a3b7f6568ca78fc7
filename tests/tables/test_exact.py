"""What is read, and copied, is what was written."""

import json

import pytest

import retold
from retold.tables.documents import read_documents
from retold.tables.edges import read_edges
from retold.tables.read import read_table

WIDE = 1234567890123456789
RECORDS = [
    '{"text": "red fox", "n": 1.50, "user": {"a": 1}}',
    '{"text": "red fox", "n": 7}',
    '{"n":2,"text":"caf\\u00e9 ☕","edited":false,"user":{"b":null}}',
    f'{{"text": "tax law", "edited": {WIDE}, "n": 1e3}}',
]


@pytest.mark.parametrize("values", [[1, 0.5, WIDE], [WIDE, 1, 0.5], [0.5, *[7] * 5000, -WIDE]])
def test_a_wide_integer_among_floats_keeps_its_digits(tmp_path, values):
    rows = [{"n": value, "user": {"n": [value]}, "share": 0.5, "id": WIDE} for value in values]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "a.json").write_text(json.dumps(rows))
    expected = list(map(str, values))
    for name in ("a.jsonl", "a.json"):
        table = read_table(tmp_path / name)
        assert table["n"].to_list() == expected
        assert table["user"].struct["n"].list.first().to_list() == expected
        assert table.select("share", "id").row(0) == (0.5, WIDE)
    assert read_table([{"n": value} for value in values])["n"].to_list() == expected


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(RECORDS),
        "\r\n\r\n".join(RECORDS) + "\r\n",
        "\ufeff" + ",\n".join(RECORDS),
        f"[{', '.join(RECORDS)}]",
        "[\n" + ",\n".join(record.replace("{", "{\n  ") for record in RECORDS) + "\n]",
    ],
)
def test_keep_copies_json_records_as_they_were_written(tmp_path, content):
    (source := tmp_path / "a.json").write_bytes(content.encode())
    retold.dedupe(source, keep=tmp_path / "b.jsonl", where="text <> 'tax law'")
    assert (tmp_path / "b.jsonl").read_text() == f"{RECORDS[0]}\n{RECORDS[2]}\n"


@pytest.mark.parametrize("wrap", [list, lambda rows: {"count": 4, "data": rows}])
def test_keep_gives_an_array_of_the_same_values(tmp_path, wrap):
    rows = list(map(json.loads, RECORDS))
    (tmp_path / "a.json").write_text(json.dumps(wrap(rows), indent=2))
    retold.dedupe(tmp_path / "a.json", keep=tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text()) == [rows[0], *rows[2:]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "```csv\nid,text\n0,a\n1,b\n```\n"),
        ("a.csv", "Here it is:\r\n\r\n```\r\ntext\r\na\r\nb\r\n```\r\nAnything else?"),
        ("a.txt", "~~~\na\nb\n~~~"),
        ("a.json", '```json\n["a", "b"]\n```'),
    ],
)
def test_a_code_fence_is_no_row(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_documents(tmp_path / name).texts.to_list() == ["a", "b"]


def test_a_fence_round_an_edge_list_and_inside_a_cell(tmp_path):
    (tmp_path / "a.txt").write_text("```\n1 2\n2 3\n```\n")
    assert read_edges(tmp_path / "a.txt").rows() == [(1, 2), (2, 3)]
    (tmp_path / "a.csv").write_text('text\n"Run\n```\nls\n```\n"\n')
    assert read_table(tmp_path / "a.csv")["text"].to_list() == ["Run\n```\nls\n```\n"]


@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        ("Мост закрыт до конца недели", "cp1251 koi8-r"),
        ("橋は今週末まで閉鎖されます", "cp932 euc-jp"),
        ("大桥将关闭到本周末", "gbk"),
        ("大橋將關閉到本週末", "big5"),
        ("다리는 주말까지 폐쇄됩니다", "cp949"),
        ("Η γέφυρα θα μείνει κλειστή", "cp1253"),
        ("الجسر مغلق حتى نهاية الأسبوع", "cp1256"),
        ("It’s only £5 at the café", "cp1252"),
    ],
)
def test_legacy_code_pages(tmp_path, caplog, text, encodings):
    for encoding in encodings.split():
        (tmp_path / "a.csv").write_bytes(f"id,text\n1,{text}\n".encode(encoding))
        assert read_table(tmp_path / "a.csv")["text"].item() == text
    assert caplog.text.count("was read as") == len(encodings.split())


def test_a_row_of_totals_is_left_out_but_a_text_that_says_total_is_not(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,likes\na,1\nb,2.5\nTotal,3.5\n")
    assert read_documents(path).texts.to_list() == ["a", "b"]
    path.write_text("text,likes\na,1\nb,2.5\nTotal,4\n")
    assert read_documents(path).texts.to_list() == ["a", "b", "Total"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1,2,n/a\n2,3,1\n3,1,2\n", "'n/a'"),
        ("a,b,n/a\nb,c,1\nc,a,2\n", "'n/a'"),
        ("target,weight\na,1\nb,2\n", "two columns of nodes"),
    ],
)
def test_a_bad_weight_makes_no_header_and_a_weight_is_no_node(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(retold.InputError, match=cause):
        read_edges(tmp_path / "a.csv")


@pytest.mark.parametrize("text", ["“Zoë’s café”", "Мост закрыт", "洪水警报"])
def test_one_cut_letter_does_not_garble_the_rest(tmp_path, text):
    row = f"{text}\n".encode()
    (tmp_path / "a.csv").write_bytes(b"text\n" + row * 3 + row[:-2] + b"\n" + row)
    with pytest.raises(retold.InputError, match="UTF-8 with broken letters, first on line 5"):
        read_documents(tmp_path / "a.csv")
