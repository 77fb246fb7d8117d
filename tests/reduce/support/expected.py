"""Writes expected.json: what NumPy, pandas and PyTorch give for a small table."""
import json
from pathlib import Path

import numpy as np
import pandas as pd
import torch

random = np.random.default_rng(19)
x = random.integers(-40, 40, (12, 3)) / 4
holed = np.where(random.random(x.shape) < 0.3, np.nan, x)
ids = random.permutation(12) % 3
counts = random.integers(1, 5, 12)
flags = random.random(x.shape) < 0.7
q = [0.75, 0.1, 0.5]
groups, holed_groups = pd.DataFrame(x).groupby(ids), pd.DataFrame(holed).groupby(ids)
kept = pd.DataFrame(x)[flags[:, 0]].groupby(ids[flags[:, 0]])


def scatter_reduce(op):
    index = torch.tensor(ids)[:, None].expand(-1, 3)
    return torch.zeros(3, 3).double().scatter_reduce(0, index, torch.tensor(x), op, include_self=False)


def case(source, verb, args, want):
    return {"source": source, "verb": verb, "args": args, "want": np.asarray(want)}


cases = [
    case("np.average", "reduce", [x, "mean", {"axis": 1, "weights": counts[:3]}], np.average(x, 1, counts[:3])),
    case("np.cov", "reduce", [x, "var", {"axis": 0, "weights": counts, "correction": 1}], np.diag(np.cov(x.T, fweights=counts))),
    case("np.std of repeats", "scatter", [x, ids, "std", {"weights": counts}],
         [np.repeat(x[ids == i], counts[ids == i], 0).std(0) for i in range(3)]),
    case("np.var, where", "reduce", [x, "var", {"axis": 0, "mask": flags}], np.var(x, 0, where=flags)),
    case("np.ma.argmax", "reduce", [x, "argmax", {"axis": 0, "mask": flags}], np.ma.array(x, mask=~flags).argmax(0)),
    case("np.ma.median", "reduce", [x, "median", {"axis": 0, "mask": flags}], np.ma.median(np.ma.array(x, mask=~flags), 0)),
    case("np.nanquantile", "reduce", [holed, "quantile", {"axis": 0, "q": q, "skipNaN": True}], np.nanquantile(holed, q, 0).T),
    case("groupby.quantile", "scatter", [x, ids, "quantile", {"q": q}], np.stack([groups.quantile(each) for each in q], -1)),
    *[case(f"groupby.{op}", "scatter", [holed, ids, op, {"skipNaN": skip}], getattr(holed_groups, op)(skipna=skip))
      for op in ["first", "last"] for skip in [True, False]],
    *[case(f"a filtered groupby.{op}", "scatter", [x, ids, op, {"mask": flags[:, 0]}], getattr(kept, op)())
      for op in ["count", "mean", "prod", "last"]],
    *[case(f"scatter_reduce {op}", "scatter", [x, ids, op], scatter_reduce(op)) for op in ["amax", "amin"]],
]
lines = [json.dumps(each, default=np.ndarray.tolist).replace("NaN,", "null,").replace("NaN]", "null]") for each in cases]
Path(__file__).with_name("expected.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
