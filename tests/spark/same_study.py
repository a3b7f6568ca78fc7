"""Compare what Spark traced with what the local engine did."""

from polars.testing import assert_frame_equal

# PageRank is solved to an error, so near ties may stand in either order.
RANKED = {"influence": ("document", "score"), "sources": ("source", "influence")}
# What only makes the next add quicker.
CACHES = ("evidence/grouped_", "evidence/flow_")


def assert_same_tables(tables, study):
    expected = {n for n in study._snapshot.manifest.tables if not n.startswith(CACHES)}
    assert set(tables) == expected
    for name in sorted(expected, key=lambda name: not name.startswith("evidence")):
        found, local = tables[name], study.read(name)
        if name in RANKED:
            key, score = RANKED[name]
            assert found[score].is_sorted(descending=True)
            assert_frame_equal(found.sort(key), local.sort(key), abs_tol=2e-8, rel_tol=0)
            continue
        if name in ("evidence/postings", "evidence/rewordings"):
            found, local = (table.sort(local.columns) for table in (found, local))
        try:
            assert_frame_equal(found, local, check_exact=True)
        except AssertionError as error:
            error.add_note(f"In the table {name}.")
            raise


def assert_same_study(found, local):
    names = (n for n in found._snapshot.manifest.tables if not n.startswith(CACHES))
    assert_same_tables({name: found.read(name) for name in names}, local)
    assert found.options == local.options
