"""GraphML out, as columns: XML libraries make a Python object for each edge."""

from pathlib import Path

import polars as pl

from retold.runtime.staging import staged

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}


def _data(name: str) -> pl.Expr:
    text = pl.col(name).str.replace_all(_NOT_IN_XML, "\ufffd").str.replace_many(_ESCAPES)
    return pl.format(f'<data key="{name}">{{}}</data>', text).fill_null("")


def write_graphml(nodes: pl.DataFrame, edges: pl.DataFrame, path: Path) -> None:
    """nodes has text columns. edges has a weight, and a source and target that count nodes."""
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(f'<key id="{n}" for="node" attr.name="{n}" attr.type="string"/>' for n in nodes.columns),
        '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>',
        '<graph edgedefault="directed">',
    ]
    node = pl.format(
        '<node id="{}">{}</node>', pl.row_index(), pl.concat_str(map(_data, nodes.columns))
    )
    edge = '<edge source="{}" target="{}"><data key="weight">{}</data></edge>'
    parts = (
        pl.DataFrame({"line": head}),
        nodes.select(node),
        edges.select(pl.format(edge, "source", "target", "weight")),
        pl.DataFrame({"line": ["</graph></graphml>"]}),
    )
    with staged(path) as draft, draft.open("wb") as file:
        for lines in parts:
            lines.write_csv(file, include_header=False, quote_style="never")
