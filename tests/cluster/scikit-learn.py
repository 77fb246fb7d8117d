"""Writes scikit-learn.json: what scikit-learn's KMeans gives from a stated start.

    python tests/cluster/scikit-learn.py
"""
import json
from pathlib import Path

import numpy as np
import sklearn
from sklearn.cluster import KMeans

CASES = [
    dict(name="narrow rows, until no label changes", n=400, width=2, k=9, tolerance=0),
    dict(name="wide rows, with the default tolerance", n=300, width=40, k=4, tolerance=1e-4),
    dict(name="a coarse tolerance", n=400, width=3, k=6, tolerance=0.02),
    dict(name="a limit on the rounds", n=400, width=5, k=7, tolerance=0, maxIterations=3),
    dict(name="a start that leaves a cluster empty", n=200, width=3, k=5, tolerance=0, stray=True),
]


def points(n, width):
    """The same numbers as kmeans.test.js makes."""
    state, values = 1, []
    for _ in range(n * width):
        state = state * 48271 % 2147483647
        values.append(state / 2147483647)
    return np.reshape(values, (n, width))


def run(case):
    x = points(case["n"], case["width"])
    init = x[: case["k"]].copy()
    if case.get("stray"):
        init[1] = 50
    rounds = case.get("maxIterations", 100)
    fit = KMeans(case["k"], init=init, n_init=1, max_iter=rounds, tol=case["tolerance"]).fit(x)
    return dict(
        case,
        iterations=fit.n_iter_,
        inertia=fit.inertia_,
        labels="".join(map(str, fit.labels_)),
        centroids=fit.cluster_centers_.round(12).ravel().tolist(),
    )


fixture = dict(version=sklearn.__version__, cases=[run(case) for case in CASES])
Path(__file__).with_suffix(".json").write_text(json.dumps(fixture) + "\n")
