"""The public data sets, from a folder of `.npz` files or else from PyG, which downloads them."""

import json
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch_geometric import datasets
from torch_geometric.data import Data
from torch_geometric.utils import degree, one_hot, remove_self_loops, to_undirected

FROM_PYG = {
    "cora": lambda root: datasets.Planetoid(root, "Cora"),
    "citeseer": lambda root: datasets.Planetoid(root, "CiteSeer"),
    "computers": lambda root: datasets.Amazon(root, "Computers"),
    "photo": lambda root: datasets.Amazon(root, "Photo"),
    "wisconsin": lambda root: datasets.WebKB(root, "Wisconsin"),
    "cornell": lambda root: datasets.WebKB(root, "Cornell"),
    "texas": lambda root: datasets.WebKB(root, "Texas"),
    "chameleon": lambda root: datasets.WikipediaNetwork(root, "chameleon"),
    "squirrel": lambda root: datasets.WikipediaNetwork(root, "squirrel"),
    "minesweeper": lambda root: datasets.HeterophilousGraphDataset(root, "Minesweeper"),
    "tolokers": lambda root: datasets.HeterophilousGraphDataset(root, "Tolokers"),
    "actor": lambda root: datasets.Actor(f"{root}/actor"),
}
WITH_PUBLISHED_SPLITS = ["chameleon_filtered", "squirrel_filtered", "minesweeper", "tolokers", "actor"]
SCORED_BY_AUC = ["minesweeper", "tolokers"]
PARTS = ["train", "val", "test"]


def vertex_set(folder: Path, name: str) -> Data:
    """A simple, undirected graph. Its published splits, if any, are `masks[part, split, vertex]`."""
    if (file := folder / "node" / f"{name}.npz").exists() or name not in FROM_PYG:
        arrays = np.load(file)
        x = csr_matrix((arrays["x_data"], arrays["x_indices"], arrays["x_indptr"]), arrays["x_shape"])
        data = Data(
            torch.tensor(x.toarray()), torch.tensor(arrays["edge_index"]), y=torch.tensor(arrays["y"])
        )
        if name in WITH_PUBLISHED_SPLITS:
            data.update({f"{part}_mask": torch.tensor(arrays[f"{part}_masks"]).t() for part in PARTS})
    else:
        data = FROM_PYG[name](str(folder / "pyg"))[0]
    edge_index, _ = remove_self_loops(to_undirected(data.edge_index.long()))
    masks = (
        torch.stack([data[f"{part}_mask"].t() for part in PARTS]) if name in WITH_PUBLISHED_SPLITS else None
    )
    return Data(data.x.float(), edge_index, y=data.y.long(), masks=masks)


def graph_set(folder: Path, name: str) -> list[Data]:
    """Features are one-hot vertex labels, or one-hot degrees without any. ENZYMES adds its attributes."""
    with_attributes = name == "ENZYMES"
    if (file := folder / "graph" / f"{name}.npz").exists():
        graphs = _graphs_of(dict(np.load(file)), with_attributes)
    else:
        found = datasets.TUDataset(str(folder / "pyg"), name, use_node_attr=with_attributes)
        graphs = [Data(graph.x, graph.edge_index, y=graph.y, num_nodes=graph.num_nodes) for graph in found]
    if graphs[0].x is None:
        degrees = [degree(graph.edge_index[0], graph.num_nodes, torch.long) for graph in graphs]
        count = max(int(each.max()) for each in degrees) + 1
        for graph, each in zip(graphs, degrees, strict=True):
            graph.x = one_hot(each, count)
    return [Data(graph.x, graph.edge_index, y=graph.y) for graph in graphs]


def _graphs_of(arrays: dict[str, np.ndarray], with_attributes: bool) -> list[Data]:
    node_ptr = torch.tensor(arrays["node_ptr"]).long()
    edge_index, _ = remove_self_loops(to_undirected(torch.tensor(arrays["edge_index"]).long()))
    edge_ptr = torch.searchsorted(edge_index[0].contiguous(), node_ptr).tolist()
    y, x = torch.tensor(arrays["y"]).unique(return_inverse=True)[1], None
    if "node_label" in arrays:
        x = one_hot(torch.tensor(arrays["node_label"]).flatten().unique(return_inverse=True)[1])
    if with_attributes:
        x = torch.cat([torch.tensor(arrays["node_attr"]).float(), x], dim=1)
    graphs = []
    for index, (start, end) in enumerate(node_ptr.unfold(0, 2, 1).tolist()):
        edges = edge_index[:, edge_ptr[index] : edge_ptr[index + 1]] - start
        graphs.append(Data(None if x is None else x[start:end], edges, y=y[[index]], num_nodes=end - start))
    return graphs


def fold_of(folder: Path, name: str, index: int) -> tuple[list[int], list[int], list[int]]:
    """The training, validation and test graphs of one of Errica et al.'s folds, which PyG does not ship."""
    fold = json.loads((folder / "graph" / f"{name}_splits.json").read_text())[index]
    return fold["model_selection"][0]["train"], fold["model_selection"][0]["validation"], fold["test"]
