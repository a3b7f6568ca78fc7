import gzip
import json
import shutil
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import retold
from retold.drift.measures import structural_changes
from retold.drift.pair import Pair
from retold.drift.reading import Reader
from tests.drift.graphs import broken, series, without, write

HEALTHY = series(24)


def alarms(graphs, **options):
    return retold.watch(graphs, **options).table["alarm"].arg_true().to_list()


def damaged(days, damage=broken):
    return [damage(edges) if day in days else edges for day, edges in enumerate(HEALTHY)]


@pytest.mark.parametrize("churn", [0, 0.01, 0.2])
def test_a_healthy_series_is_quiet(churn):
    assert alarms(series(15, churn)) == []


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ([8], [8]),
        ([1], [1]),
        ([8, 9], [8, 9]),
        ([8, 10, 12], [8, 10, 12]),
        (range(8, 24), [8, 9]),  # The new normal.
        (range(8, 18), [8, 9]),  # And back.
        ([*range(8, 14), 20], [8, 9, 20]),
    ],
)
def test_only_the_start_of_a_fault_rings(days, expected):
    assert alarms(damaged(days)) == expected


def test_a_verdict_depends_on_the_past_only():
    graphs = damaged([8, 15])
    assert retold.watch(graphs).log.head(10).equals(retold.watch(graphs[:10]).log)


def test_a_livelier_series_is_learnt():
    found = alarms(HEALTHY[:8] + series(30, churn=0.15)[1:])
    assert found[0] == 8
    assert found[-1] < 25


def test_stale_and_empty_snapshots_ring_and_are_no_baseline(tmp_path):
    write([*HEALTHY[:6], HEALTHY[5].reverse(), *HEALTHY[7:11]], tmp_path)
    (tmp_path / "day8.csv").write_text("")
    (tmp_path / "README.md").write_text("Daily builds")
    table = retold.watch(tmp_path).table
    assert table.filter("alarm").select("snapshot", "kind").rows() == [
        ("day6.csv", "stale"),
        ("day8.csv", "empty"),
    ]
    assert table["against"].to_list()[-4:] == ["day5.csv", "day7.csv", "day7.csv", "day9.csv"]


def test_a_series_that_sometimes_rests_is_not_stale():
    assert alarms([HEALTHY[day] for day in (0, 0, 1, 2, 3, 4, 4)]) == []


def rewire(edges):
    return edges.with_columns(
        pl.when(pl.row_index() % 10 == 0).then(pl.col("target").reverse()).otherwise("target")
    )


def with_site(edges):
    return pl.concat([edges, pl.DataFrame({"source": range(500, 560), "target": [500] * 60})])


@pytest.mark.parametrize(
    ("damage", "kind", "words"),
    [
        (lambda edges: without(edges, [0, 1]), "important", "namely 0, 1"),
        (rewire, "rewired", "among the same vertices"),
        (with_site, "gained", "60 vertices"),
        (lambda edges: edges.filter(pl.row_index() % 5 > 0), "cut", "Edges were cut"),
        (lambda edges: pl.concat([edges, edges]), "reweighted", "weigh differently"),
    ],
)
def test_reasons(damage, kind, words):
    newest = retold.watch(damaged([8], damage)[:9]).table.row(-1, named=True)
    assert newest["kind"] == kind
    assert words in newest["reason"]


def test_a_vanished_region_is_named():
    graphs = [with_site(edges) for edges in HEALTHY[:8]] + [HEALTHY[8]]
    assert "connected region of 60 vertices" in retold.watch(graphs).table["reason"][-1]


def test_the_region_is_the_largest_connected_part_of_the_loss():
    old = with_site(HEALTHY[0])
    pair = Pair(Reader().read(old), Reader().read(without(HEALTHY[0], range(390, 400))))
    assert pair.old.nodes.filter(pair.hole.region).to_list() == list(range(500, 560))


def sampled(rates, links=12):
    """Each snapshot has a random share of one graph's edges."""
    random = np.random.default_rng(0)
    sources = np.repeat(np.arange(1, 1000), links)
    targets = (random.random(sources.size) ** 2.5 * sources).astype(int)
    edges = pl.DataFrame({"source": sources, "target": targets}).unique(maintain_order=True)
    return [edges.filter(random.random(len(edges)) < rate) for rate in rates]


@pytest.mark.parametrize(("rate", "links"), [(0.85, 4), (0.99, 30)], ids=["noisy", "dense"])
def test_losses_get_the_right_reason_in_other_graphs(rate, links):
    table = retold.evaluate("drift", sampled([rate] * 9, links), trials=3)
    assert table.filter(pl.col("fault").is_in(["high", "middle"]))["right_reason"].min() == 1
    assert table.filter(fault="region")["right_reason"].mean() > 0.6


WEEKS = [0.65 if day % 7 >= 5 else 0.98 for day in range(28)]


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ({}, []),
        ({23: 0.65}, [23]),  # A weekend's graph on a Wednesday.
        ({26: 0.3}, [26]),
        ({21: 0.65}, [21]),  # A weekend that goes on.
    ],
)
def test_weekends_ring_only_twice(faults, expected):
    graphs = sampled([faults.get(day, rate) for day, rate in enumerate(WEEKS)])
    assert alarms(graphs) == [5, 6, 12, 13, *expected]


def test_a_state_remembers_the_weekends(tmp_path):
    graphs = sampled(WEEKS)
    retold.watch(graphs[:17], state=tmp_path)
    assert alarms(graphs[17:], state=tmp_path) == []


def test_a_collapse_rings_where_nearly_all_edges_change_at_each_step():
    random = np.random.default_rng(0)
    sizes = [*random.integers(900, 1100, 12), 400]
    graphs = [random.integers(0, 100, (size, 2)).tolist() for size in sizes]
    assert retold.watch(graphs).table["kind"].to_list() == [None] * 12 + ["shrank"]


def test_a_crawl_that_misses_a_fifth_of_its_pages_each_time_is_quiet():
    (whole,), random = sampled([1], links=5), np.random.default_rng(0)
    missed = [20 + random.permutation(980)[:200] for _ in range(30)]  # But never a hub.
    assert alarms([without(whole, pages) for pages in missed]) == []


def crowd(random, first, size, edges):
    return random.integers(first, first + size, (edges, 2)).tolist()


def test_a_collapse_is_no_return_to_an_old_baseline_of_other_vertices():
    random = np.random.default_rng(0)
    small = [crowd(random, 3 * day, 60, 100) for day in range(8)]
    large = [crowd(random, 0, 200, 3000) for _ in range(40)]
    found = alarms([*small, *large, crowd(random, 70, 60, 100)])
    assert [day for day in found if not 8 <= day < 15] == [48]


def test_the_end_of_a_long_double_load_is_quiet():
    assert alarms(damaged(range(8, 18), lambda edges: pl.concat([edges, edges]))) == [8, 9]


def test_a_tiny_series_may_rest_by_chance():
    extras = [[], [(0, 5)], [(0, 5), (1, 7), (2, 9)], [(0, 5), (1, 7)], [(0, 5), (1, 7)]]
    assert alarms([ring(0, 20) + extra for extra in extras]) == []


def test_measures_match_sets_of_edges():
    old = HEALTHY[0]
    slipped = pl.col("source") + (pl.row_index() % 7 == 0)
    new = broken(with_site(HEALTHY[9])).with_columns(slipped).unique()
    pair = Pair(Reader().read(old), Reader().read(new))
    a, b = nx.DiGraph(old.rows()), nx.DiGraph(new.rows())
    cut, added = ({e for e in x.subgraph(y).edges if e not in y.edges} for x, y in ((a, b), (b, a)))
    following = dict(zip(sorted(b), sorted(b)[1:], strict=False))
    moved = [(following[u], v) for u, v in cut]
    shared, lost = len(a.edges & b.edges), set(a) - set(b)
    changes = structural_changes(pair)
    assert changes["edges_cut"] == len(cut) / (len(cut) + shared)
    assert changes["edges_added"] == len(added) / (len(added) + shared)
    assert pair.sums.shifted == sum(e in b.edges and e not in a.edges for e in moved) > 100
    region = max(nx.weakly_connected_components(a.subgraph(lost)), key=len)
    assert changes["region_lost"] == len(region) / len(a)
    rim = nx.node_boundary(a.to_undirected(), set(a) - lost)
    assert set(np.flatnonzero(pair.hole.rim)) == rim


def test_a_fixed_threshold_stands_in_for_the_forecast():
    graphs = damaged([8])[:10]
    assert alarms(graphs, threshold=0.1) == []
    assert alarms(graphs, threshold={"veo": 0.9}) == [8]
    assert alarms(graphs, threshold={"edges_rewired": 0}) == list(range(1, 10))


def dated(graphs):
    first = datetime(2024, 1, 30, 9)
    return pl.concat(
        edges.with_columns(time=first + timedelta(day)) for day, edges in enumerate(graphs)
    )


def test_one_edge_list_is_cut_by_time(tmp_path):
    graphs = damaged([6])[:10]
    graphs[8] = graphs[8].clear()
    edges = dated(graphs).with_columns(pl.col("time").dt.epoch("s")).reverse()
    edges.write_csv(tmp_path / "temporal.txt", separator=" ", include_header=False)
    table = retold.watch(tmp_path / "temporal.txt", every="1d").table
    assert table.filter("alarm")["snapshot"].to_list() == ["2024-02-05", "2024-02-07"]
    assert table["veo"].equals(retold.watch(graphs).table["veo"])
    assert retold.watch(dated(graphs), every="1mo").table["snapshot"].to_list() == [
        "2024-01",
        "2024-02",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": "daily"}, "not a period"),
        ({"every": "1s"}, "over 10,000 periods"),
        ({"time": "time"}, "needs a period"),
        ({"threshold": {"xx": 0.5}}, "Unknown measure"),
        ({"threshold": 95}, "from 0 to 1"),
        ({"settle": 0}, "at least 2"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(retold.InputError, match=message):
        retold.watch(dated(HEALTHY[:3]), **options)


def test_state_goes_on_without_reading_old_snapshots(tmp_path):
    graphs = damaged([6, *range(9, 14)])[:16]
    whole = retold.watch(write(graphs, tmp_path / "all"))
    for day, edges in enumerate(graphs):
        result = retold.watch(write([edges], tmp_path / "daily", day), state=tmp_path / "state")
        (tmp_path / "daily" / f"day{day}.csv").write_bytes(b"\0 no longer readable")
        assert result.table.equals(whole.table[day])
    assert result.log.equals(whole.log)
    assert retold.watch(tmp_path / "daily", state=tmp_path / "state").table.is_empty()


def test_an_old_snapshot_that_was_compressed_is_not_new(tmp_path, caplog):
    folder = write(HEALTHY[:3], tmp_path / "daily")
    retold.watch(folder, state=tmp_path / "state")
    (folder / "day0.csv.gz").write_bytes(gzip.compress((folder / "day0.csv").read_bytes()))
    (folder / "day0.csv").unlink()
    assert retold.watch(folder, state=tmp_path / "state").table.is_empty()
    assert "changed" not in caplog.text


@pytest.mark.parametrize(
    ("form", "judged"),
    [("2026-05-{:02}", [5]), ("{:02}.05.2026", [5]), ("b{}", [2, 5]), ("20260501-{}", [2, 5])],
)
def test_a_day_filled_in_late_is_not_the_newest(tmp_path, caplog, form, judged):
    def run(*days):
        for day in days:
            HEALTHY[day].write_csv(tmp_path / f"{form.format(day)}.csv")
        return retold.watch(tmp_path, state=tmp_path / "state").table["snapshot"].to_list()

    run(1, 3, 4)
    assert run(2, 5) == [f"{form.format(day)}.csv" for day in judged]
    assert ("Older than" in caplog.text) == (2 not in judged)


def test_a_refused_snapshot_is_judged_again_once_rebuilt(tmp_path):
    folder, state = write(damaged([6])[:7], tmp_path / "daily"), tmp_path / "state"
    assert retold.watch(folder, state=state).alarm
    again = retold.watch(folder, state=state)
    assert again.alarm and again.table.is_empty()
    rebuilt = retold.watch(write(HEALTHY[6:7], folder, 6), state=state)
    assert rebuilt.table["snapshot", "alarm", "against"].rows() == [("day6.csv", False, "day5.csv")]


@pytest.mark.parametrize(
    "names",
    [
        ["30-12-2025", "1-1-2026", "02-01-2026"],
        ["web_12.31.2025", "web_01.01.2026", "web_01.02.2026"],
        ["11_01_2026", "12_01_2026", "01_02_2026"],
        ["2026-01-02-2300", "2026-02-01-0100", "2027-01-01-0000"],
        ["v13.20.1000", "v13.21.1000", "v14.1.1000"],
    ],
)
def test_a_folder_is_in_order_of_date_without_its_logs_and_checksums(tmp_path, names):
    for name in names:
        for ending in (".csv", ".csv.md5", ".sha256", ".log"):
            (tmp_path / (name + ending)).write_text("a,b\n")
    assert retold.watch(tmp_path).table["snapshot"].to_list() == [f"{name}.csv" for name in names]


def test_a_folder_of_nothing_but_logs_is_read(tmp_path):
    (tmp_path / "monday.log").write_text("a b\n")
    assert retold.watch(tmp_path).table["edges"].to_list() == [1]


def test_late_rows_of_a_judged_period_are_reported(tmp_path, caplog):
    edges = dated(HEALTHY[:4])
    retold.watch(edges.head(-3000), every="1d", state=tmp_path)
    assert retold.watch(edges, every="1d", state=tmp_path).table.height == 1
    assert "changed since an earlier run: '2024-02-01'." in caplog.text


def test_a_failed_run_leaves_the_state_as_it_was(tmp_path):
    retold.watch(HEALTHY[:3], state=tmp_path)
    before = (tmp_path / "state.zip").read_bytes()
    with pytest.raises(retold.InputError, match="no file"):
        retold.watch([HEALTHY[3], "missing.csv"], state=tmp_path)
    with pytest.raises(retold.InputError, match="undirected = False, not True"):
        retold.watch([HEALTHY[3]], state=tmp_path, undirected=True)
    assert (tmp_path / "state.zip").read_bytes() == before
    (tmp_path / "state.zip").write_bytes(before[:-50])
    with pytest.raises(retold.InputError, match="is damaged"):
        retold.watch([HEALTHY[3]], state=tmp_path)
    with zipfile.ZipFile(tmp_path / "state.zip", "w") as archive:
        archive.writestr("state.json", '{"format": 99}')
    with pytest.raises(retold.InputError, match="Upgrade retold"):
        retold.watch([HEALTHY[3]], state=tmp_path)


def ring(day, size=60):
    return [(v, (v + 1) % size) for v in range(size)] + [(0, 2 + day)]


# With a replaced baseline, and in the middle of a second incident.
FORMAT_1_SERIES = [ring(day, size) for day, size in enumerate([60] * 6 + [40] * 4 + [20])]


def test_a_state_of_format_1_still_goes_on(tmp_path):
    state = shutil.copytree(Path(__file__).parent / "state-1", tmp_path / "state")
    result = retold.watch([ring(11)], state=state)
    assert result.table.select("snapshot", "alarm", "against").rows() == [("11", False, "5")]
    assert_frame_equal(result.log[:, :5], retold.watch([*FORMAT_1_SERIES, ring(11)]).log[:, :5])


def test_command_exits_with_1_for_an_alarm_on_the_newest(cli, tmp_path):
    retold.watch(HEALTHY[:6], state=tmp_path / "state")
    for edges, status in ((broken(HEALTHY[6]), 1), (HEALTHY[7], 0)):
        edges.write_csv(tmp_path / "latest.csv")
        done = cli("watch", "latest.csv", "--state", "state")
        assert (done.returncode, json.loads(done.stdout)["alarm"]) == (status, bool(status))
    assert cli("watch", "latest.csv", "--threshold", "ss=high").returncode == 2


def test_report_keeps_names_as_text(tmp_path):
    graphs = [[(f"<script>{u}", f"<script>{v}") for u, v in edges] for edges in FORMAT_1_SERIES[:7]]
    retold.watch({f"<img src=x>'{at}": g for at, g in enumerate(graphs)}).report(
        tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    assert "Alarms on 1 of 7" in page
    assert "The latest is on &lt;img src=x&gt;&#x27;6." in page
    assert "&lt;script&gt;" in page
    assert "<svg" in page
    assert "<script" not in page
    assert "<img" not in page


def test_a_study_is_watched_by_its_flow_between_sources(tmp_path):
    posts = [
        {
            "text": " ".join(f"w{day}x{word}" for word in range(20)),
            "source": source,
            "time": f"2024-03-0{day} 0{hour}:30",
        }
        for day in range(1, 5)
        for hour, source in enumerate(["wire", "post", "herald"][: 2 + day % 2])
    ]
    study = retold.trace(posts, tmp_path / "study")
    table = retold.watch(study.path, every="1d").table
    assert table.select("snapshot", "vertices").rows() == [
        (f"2024-03-0{day}", 2 + day % 2) for day in range(1, 5)
    ]


def test_an_unknown_date_order_is_refused():
    edges = {"source": [1, 2], "target": [2, 1], "time": ["01/02/2024", "02/02/2024"]}
    with pytest.raises(retold.InputError, match="dmy, mdy"):
        retold.watch(edges, every="1d", date_order="DMY")
