"""Writes pyg.json: a small batch of graphs, and the weights and output of six PyG models on it.

    python examples/gnn/export.py && npx prettier --write examples/gnn/pyg.json
"""
import json
from pathlib import Path

import torch
import torch_geometric
from torch import Tensor, nn
from torch_geometric import nn as gnn

FEATURES, EDGE_FEATURES = 5, 3


def mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 6), nn.ReLU(), nn.Linear(6, outputs))


def plain(tensor: Tensor) -> dict[str, list]:
    """The { data, shape } that segdist takes, with the digits that float32 needs."""
    return {"data": [float(f"{x:.9g}") for x in tensor.flatten().tolist()], "shape": list(tensor.shape)}


def run(layers: dict[str, nn.Module], forward) -> dict[str, dict]:
    """Draws every parameter, as PyG starts biases at 0, where leaving one out would not show."""
    model = nn.ModuleDict(layers).eval()
    for parameter in model.parameters():
        parameter.copy_(torch.empty_like(parameter).uniform_(-1, 1).mul(64).round().div(64))
    weights = {name: plain(tensor) for name, tensor in model.state_dict().items()}
    return {"weights": weights, "output": plain(forward(model))}


torch.manual_seed(0)
torch.set_grad_enabled(False)

# Two directed graphs. Node 1 has a loop, 0 -> 2 occurs twice, no edge ends at 3, and 7 has no edges.
edges = torch.tensor([[0, 1, 2, 3, 0, 1, 0, 3, 4, 5, 6, 5], [1, 0, 0, 2, 2, 1, 2, 0, 5, 6, 4, 4]])
batch = torch.tensor([0, 0, 0, 0, 1, 1, 1, 1])
x = torch.randn(len(batch), FEATURES).mul(64).round().div(64)
edge_attr = torch.randn(edges.shape[1], EDGE_FEATURES).mul(64).round().div(64)
readout = gnn.MultiAggregation(["mean", "max"])

models = {
    "gcn": run(
        {"conv1": gnn.GCNConv(FEATURES, 6), "conv2": gnn.GCNConv(6, 3)},
        lambda m: m.conv2(m.conv1(x, edges).relu(), edges),
    ),
    "graphSage": run(
        {"conv1": gnn.SAGEConv(FEATURES, 6), "conv2": gnn.SAGEConv(6, 3)},
        lambda m: m.conv2(m.conv1(x, edges).relu(), edges),
    ),
    "gat": run(
        {"conv1": gnn.GATConv(FEATURES, 4, heads=2), "conv2": gnn.GATConv(8, 3)},
        lambda m: m.conv2(nn.functional.elu(m.conv1(x, edges)), edges),
    ),
    "gine": run(
        {"conv": gnn.GINEConv(mlp(FEATURES, 4), train_eps=True, edge_dim=EDGE_FEATURES), "head": nn.Linear(8, 2)},
        lambda m: m.head(readout(m.conv(x, edges, edge_attr).relu(), batch)),
    ),
    "transformer": run({"conv": gnn.TransformerConv(FEATURES, 3, heads=2)}, lambda m: m.conv(x, edges)),
    "edgeConv": run({"conv": gnn.EdgeConv(mlp(2 * FEATURES, 4))}, lambda m: m.conv(x, edges)),
}
inputs = {"x": x, "edgeIndex": edges, "edgeAttr": edge_attr, "batch": batch}
Path(__file__).with_name("pyg.json").write_text(
    json.dumps(
        {
            "source": f"torch {torch.__version__}, torch_geometric {torch_geometric.__version__}",
            "data": {name: plain(tensor) for name, tensor in inputs.items()},
            "models": models,
        }
    )
)
