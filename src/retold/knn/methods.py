"""Run one of the methods by name, and say what it did."""

from typing import NamedTuple

from retold.knn.auto import auto
from retold.knn.descent import descend
from retold.knn.exact import exact
from retold.knn.graph import Graph
from retold.knn.lsh import lsh_pairs
from retold.knn.nnctph import Hashing, nnctph
from retold.knn.recall import EXACT, Recall
from retold.knn.search import Search

METHODS = ("auto", "exact", "nndescent", "nnctph", "lsh")


class Method(NamedTuple):
    """A method's name, and the parameters of each."""

    name: str = "auto"
    recall: float = 0.95
    width: int = 20
    hashing: Hashing = Hashing()
    lsh_threshold: float = 0.3


def nearest(search: Search, graph: Graph, method: Method) -> Recall | None:
    """Fill the graph. Give its recall, if the method knows it."""
    match method.name:
        case "auto":
            return auto(search, graph, method.recall)
        case "exact":
            exact(search, graph)
            return EXACT
        case "nndescent":
            descend(search, graph, max(method.width, graph.k))
        case "nnctph":
            nnctph(search, graph, method.hashing)
        case _:
            for edges in lsh_pairs(search, method.lsh_threshold):
                graph.offer(edges)
    return None
