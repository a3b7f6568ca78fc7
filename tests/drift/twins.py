"""The five schemes, written from their formulas. A graph is a list of (source, target, weight)."""

import math
from collections import Counter

import networkx as nx


class Naive:
    def __init__(self, edges, quality=None):
        self.vertices = sorted({end for edge in edges for end in edge[:2]})
        self.w = Counter()
        for u, v, weight in edges:
            if weight:
                self.w[u, v] += weight
        if quality is None:
            graph = nx.DiGraph()
            graph.add_nodes_from(self.vertices)
            graph.add_weighted_edges_from((u, v, w) for (u, v), w in self.w.items())
            quality = nx.pagerank(graph, tol=1e-15, max_iter=2000)
        self.q = {v: float(f"{quality[v]:.6g}") for v in self.vertices}
        self.best_first = sorted(self.vertices, key=lambda v: (-self.q[v], v))
        self.gamma = {
            (u, v): self.q[u] * w / sum(x for (a, _), x in self.w.items() if a == u)
            for (u, v), w in self.w.items()
        }

    def rank(self, v):
        return (self.best_first.index(v) if v in self.q else len(self.q)) + 1

    def shingles(self):
        path = []
        while left := [v for v in self.best_first if v not in path]:
            path.append(next((v for v in left if path and (path[-1], v) in self.w), left[0]))
        return {tuple(path[at : at + 3]) for at in range(max(len(path) - 2, 1))}


def veo(a, b):
    shared = len(a.q.keys() & b.q.keys()) + len(a.w.keys() & b.w.keys())
    return 2 * shared / (len(a.q) + len(b.q) + len(a.w) + len(b.w))


def vr(a, b):
    qualities = {v: [g.q[v] for g in (a, b) if v in g.q] for v in a.q | b.q}
    w = {v: sum(found) / len(found) for v, found in qualities.items()}
    d = 2 * sum(w.values()) * max(len(a.q), len(b.q)) ** 2
    return 1 - 2 * sum(w[v] * (a.rank(v) - b.rank(v)) ** 2 for v in w) / d


def vs(a, b):
    pairs = [(a.gamma.get(edge, 0), b.gamma.get(edge, 0)) for edge in a.gamma | b.gamma]
    return 1 - sum(abs(x - y) / max(x, y) for x, y in pairs) / max(len(pairs), 1)


def seqs(a, b):
    return len(a.shingles() & b.shingles()) / len(a.shingles() | b.shingles())


def ss(a, b):
    x, y = a.q | a.gamma, b.q | b.gamma
    product = sum(x[feature] * y.get(feature, 0) for feature in x)
    return (
        1 - math.acos(min(product / math.hypot(*x.values()) / math.hypot(*y.values()), 1)) / math.pi
    )


def all_schemes(a, b):
    return [scheme(a, b) for scheme in (veo, vr, vs, seqs, ss)]
