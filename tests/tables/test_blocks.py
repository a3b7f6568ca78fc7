import gzip

import pytest

from retold.tables import blocks
from retold.tables.edges import read_edges

ROWS = "".join(f"{row}\t{row * 7 % 100}\t{row % 3 + 0.5}\n" for row in range(2000))


@pytest.mark.parametrize("top", ["", "# A graph\n", "weight\tsource\ttarget\n"])
@pytest.mark.parametrize("end", ["", "007\t7\t1\n", f"{2**40}\t1\t1", "1\tb\t1\n", "\n\n"])
@pytest.mark.parametrize("name", ["edges.txt", "edges.tsv.gz"])
def test_blocks_give_the_same_edges_as_the_whole(top, end, name, tmp_path, monkeypatch):
    content = (top + ROWS + end).encode()
    path = tmp_path / name
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    whole = read_edges(path)
    monkeypatch.setattr(blocks, "LONG_BYTES", 2048)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 6000)
    assert read_edges(path).rows() == whole.rows()


def test_a_long_list_is_held_as_narrow_integers(tmp_path, monkeypatch):
    (tmp_path / "edges.txt").write_text(ROWS)
    monkeypatch.setattr(blocks, "LONG_BYTES", 2048)
    assert read_edges(tmp_path / "edges.txt")["source"].estimated_size() == 4 * 2000
