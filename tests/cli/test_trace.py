import retold
from retold.cli.findings import print_findings
from tests.study.posts import SAYING, at, posts


def test_trace_then_add_print_the_findings(cli, tmp_path):
    names = ["Gazette", "\x1b[31m[bold]Post", "Courier"]
    documents = posts(*((name, at(days=n), SAYING) for n, name in enumerate(names)))
    documents[:1].write_csv(tmp_path / "one.csv")
    documents[1:2].write_ndjson(tmp_path / "two.jsonl")
    documents[2:].write_parquet(tmp_path / "three.parquet")

    traced = cli("trace", "one.csv", "two.jsonl", "-o", "study")
    assert traced.returncode == 0, traced.stderr
    story = "2 sources, 2 documents; 2024-03-01 09:00 to 2024-03-02 09:00 first seen here: Gazette"
    printed = " ".join(traced.stdout.split())
    assert SAYING in printed
    assert story in printed
    assert "[bold]Post" in printed
    assert "\x1b" not in printed

    added = cli("add", "study", "three.parquet")
    assert "3 sources, 3 documents" in added.stdout
    assert len(retold.Study.open(tmp_path / "study").flow) == 2


def test_sources_that_tie_are_shown_as_a_pair(tmp_path, capsys):
    texts = [SAYING, "Farmers in the upper valley will be paid in full for every field that floods"]
    rows = [(name, at(days=0), text) for text in texts for name in ("Gazette", "Post")]
    print_findings(retold.trace(posts(*rows), tmp_path / "study"))
    assert capsys.readouterr().out.split()[-4:-1] == ["Gazette", "Post", "2"]


def test_an_empty_result_names_the_limit(cli, tmp_path):
    (tmp_path / "texts.txt").write_text("red fox\n\ntax law\n")
    result = cli("trace", "texts.txt", "-o", "study")
    assert result.returncode == 0
    assert "--min-words" in result.stderr
    assert "Nothing to compare in 1 row" in result.stderr


def test_bad_input_gets_one_line_and_leaves_nothing(cli, tmp_path):
    result = cli("trace", "missing.csv", "-o", "study")
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert list(tmp_path.iterdir()) == []
