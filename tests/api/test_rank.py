import json

import networkx as nx
import numpy as np
import polars as pl
import pytest

import retold
from retold import InputError

TRAP = [("a", "b"), ("b", "c"), ("c", "b")]
WEIGHTED = [("a", "b", 1.5), ("b", "c", 2.0), ("c", "b", 1200.25), ("c", "NA", 0.5), ("c", "c", 9)]


def scores(edges, **options):
    return dict(retold.rank(edges, **options).rows())


def by_networkx(graph, **options):
    return pytest.approx(nx.pagerank(graph, tol=1e-13, max_iter=1000, **options), abs=1e-9)


def weighted(kind=nx.MultiDiGraph):
    return kind((a, b, {"weight": weight}) for a, b, weight in WEIGHTED)


@pytest.fixture
def save(tmp_path):
    def save(text, name="edges.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_a_trap_and_a_dead_end():
    assert scores(TRAP) == pytest.approx({"a": 0.05, "b": 0.4865, "c": 0.4635}, abs=1e-4)
    assert scores([("a", "b")]) == pytest.approx({"a": 0.3509, "b": 0.6491}, abs=1e-4)


def test_weights_damping_and_undirected_edges():
    assert scores(WEIGHTED, damping=0.5) == by_networkx(weighted(), alpha=0.5)
    assert scores(WEIGHTED, weight="") == by_networkx(weighted(), weight=None)
    assert scores(WEIGHTED, undirected=True) == by_networkx(weighted(nx.MultiGraph))


def test_personalization(save):
    expected = by_networkx(weighted(), personalization={"a": 1, "NA": 3})
    for nodes in [
        {"a": 1, "NA": 3},
        ["a", "NA", "NA", "NA"],
        save("weight,node\n1,a\n3,NA\n", "nodes.csv"),
        save("a,1\nNA,3\n", "bare.csv"),
        save("a\nNA\n\nNA\nNA\n", "nodes.txt"),
    ]:
        assert scores(WEIGHTED, personalize=nodes) == expected


@pytest.mark.parametrize(
    "text",
    [
        "# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t30\n30\t2\n",
        "#A comment with no space\r\n1 2\r\n#midway\r\n2 30\r\n\r\n30 2",
        "% sym unweighted\r  1   2\r  2 \t30 \r 30   2\r",
        "1,2\n2,30\n30,2\n",
        '"1";"2"\n"2";"30"\n"30";"2"\n',
        "1.0 2.0\n2.0 30.0\n30.0 2.0\n",
        "1\t2\n2 30\n30\t2\n",
        "1 2 {}\n2 30 {}\n30 2 {}\n",
        "1\t2\n  \n2\t30\n30\t2\nTotal\n",
        "u v\n1 2\n2 30\n30 2\n",
        "Links by page,\n,\nTarget,Source\n2,1\n30,2\n2,30\n",
        "# source,target\n1,2\n2,30\n30,2\n",
    ],
)
def test_edge_lists_as_people_save_them(save, text):
    result = retold.rank(save(text))
    assert result["node"].to_list() == [2, 30, 1]
    assert result["score"].to_list() == pytest.approx([0.4865, 0.4635, 0.05], abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "a b 1.5\nb c 2\nc b 1200.25\nc NA .5\nc c 9\n",
        'from,to,Weight\na,b,1.5\nb, c ,2\nc,b,"1,200.25"\nc,NA,0.5\nc,c,9\nTotal,,1213.25\n',
        "x;y;weight\na;b;1,5\nb;c;2\nc;b;1.200,25\nc;NA;0,5\nc;c;9\n",
    ],
)
def test_weights_as_people_save_them(save, text):
    assert scores(save(text)) == by_networkx(weighted())


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("007 7\n7 8\n", {"007", "7", "8"}),
        ("#a #b\n# a comment\n#b #c\n", {"#a", "#b", "#c"}),
        ("Ann Lee\tBo Li\nBo Li\tZoë\nZoe\u0308\tCy Do\n", {"Ann Lee", "Bo Li", "Zoë", "Cy Do"}),
        ("a,b\nc,d\n", set("abcd")),
        ("to be\nbe or\nfrom to\n", {"to", "be", "or", "from"}),
        (f"-1 {2**63 - 1}\n", {-1, 2**63 - 1}),
        (f"1 {2**64}\n", {"1", str(2**64)}),
    ],
)
def test_nodes_stay_as_written(save, text, nodes):
    assert set(scores(save(text))) == nodes


def test_an_unclear_first_row_is_reported_and_can_be_settled(save, caplog):
    path = save("blog,links_to\na,b\n", "edges.csv")
    assert "blog" in scores(path)
    assert "--header" in caplog.text
    assert set(scores(path, header=True)) == {"a", "b"}


def test_columns_by_name_or_number_and_where():
    frame = pl.DataFrame({"kind": ["x", "y"], "u": [1, 3], "v": [2, 4], "n": [1, 1]})
    assert list(scores(frame, source="v", target="2", where="kind = 'x'")) == [1, 2]


def test_ties_break_by_node_and_threads_change_nothing():
    ring = np.column_stack([np.arange(50), (np.arange(50) + 7) % 50])[::-1]
    result = retold.rank(ring, threads=1)
    assert result["node"].to_list() == list(range(50))
    assert result["score"].n_unique() == 1
    assert result.equals(retold.rank(ring, threads=4))


def test_grouping_counts_only_links_between_sites():
    edges = [
        ("https://WWW.News.example.co.uk/a", "http://user@blog.example.co.uk:80/b?c=//d"),
        ("news.example.co.uk/b", "https://a.blogspot.com"),
        ("https://news.example.co.uk./b", "https://news.example.co.uk/a"),
        ("http://192.0.2.7/x", "/relative"),
        ("http://192.0.2.7/x", "//b.blogspot.com#top"),
    ]
    news, blog, a, b = (
        "news.example.co.uk",
        "blog.example.co.uk",
        "a.blogspot.com",
        "b.blogspot.com",
    )
    hosts = nx.DiGraph([(news, blog), (news, a), ("192.0.2.7", b)])
    domains = nx.DiGraph([("example.co.uk", a), ("192.0.2.7", b)])
    assert scores(edges, group="host") == by_networkx(hosts)
    assert scores(edges, group="domain") == by_networkx(domains)
    assert scores(edges[2:3], group="host") == {news: 1}


@pytest.mark.parametrize(
    ("edges", "options", "cause"),
    [
        ([], {}, "no rows"),
        (["a", "b"], {}, "two columns"),
        ([("a", None)], {}, "No row has two"),
        ([("a", "b", -1)], {}, "'-1'"),
        ([("a", "b", 1), ("b", "a", "many")], {}, "'many'"),
        ([("a", "b", "1,234")], {}, "decimal comma"),
        ([("a", "b", float("inf"))], {}, "'inf'"),
        (TRAP, {"damping": 1}, "damping"),
        (TRAP, {"error": 0}, "error"),
        (TRAP, {"group": "site"}, "host, domain"),
        ([(1, 2)], {"group": "host"}, "not URLs"),
        (TRAP, {"personalize": ["z"]}, "no node 'z'"),
        (TRAP, {"personalize": {"a": 0}}, "weight 0"),
    ],
)
def test_refusals(edges, options, cause):
    with pytest.raises(InputError, match=cause):
        retold.rank(edges, **options)


def test_political_blogs(shared_data):
    edges = pl.read_csv(shared_data / "graphs/polblogs.csv.zst").select(pl.all().str.strip_chars())
    graph = nx.MultiDiGraph(edges.rows())
    assert scores(shared_data / "graphs/polblogs.csv.zst") == by_networkx(graph)


def test_the_command_reads_a_pipe_and_writes_one(cli):
    result = cli("rank", "-", input="a b\nb c\nc b\n")
    assert [json.loads(line)["node"] for line in result.stdout.splitlines()] == ["b", "c", "a"]


def test_the_command_spares_its_input(cli, save):
    path = save("a,b\n", "edges.csv")
    result = cli("rank", path, "-o", "edges.csv")
    assert (result.returncode, result.stderr.count("\n"), path.read_text()) == (2, 1, "a,b\n")


def test_an_undirected_list_from_gephi_is_pointed_out(save, caplog):
    caplog.set_level("INFO", "retold")
    retold.rank(save("Source,Target,Type,Weight\n1,2,Undirected,1\n", "edges.csv"))
    assert "only with --undirected" in caplog.text
    assert "2 nodes by 1 edge," in caplog.text
