"""Marking cut vertices and cut edges. Each family makes two graphs that 1-WL confuses; only one has cuts."""

import functools
import random
from pathlib import Path
from statistics import mean

import networkx as nx
import torch
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GIN, MLP

from sgn_fast.nn import SGN
from sgn_fast.transforms import AddSearch

from .runs import Experiment, Records, Run, Score, every_run
from .tables import markdown, tested, tuned
from .training import Outputs, train

MARKINGS = ["vertices", "edges"]
MODELS = ["SGN-DF", "GIN", "majority"]
# The weight of the rare class in the loss.
GRID = ["cuts=30", "cuts=1"]
WIDTH = 32
DELTA = 64
# For training, validation and test: the number of pairs from each family, and the range of a half's size.
PARTS = [(100, range(4, 25)), (20, range(25, 33)), (25, range(33, 49))]


def bridge_or_chord(half: int, _: random.Random) -> list[nx.Graph]:
    graphs = [nx.disjoint_union(nx.cycle_graph(half), nx.cycle_graph(half)), nx.cycle_graph(2 * half)]
    for graph in graphs:
        graph.add_edge(0, half)
    return graphs


def hub_on_two_cycles_or_one(half: int, chance: random.Random) -> list[nx.Graph]:
    step = chance.choice([step for step in range(1, half + 1) if half % step == 0])
    graphs = [nx.disjoint_union(nx.cycle_graph(half), nx.cycle_graph(half)), nx.cycle_graph(2 * half)]
    for graph in graphs:
        graph.add_edges_from((2 * half, vertex) for vertex in range(0, 2 * half, step))
    return graphs


def regular(degree: int, half: int, chance: random.Random) -> list[nx.Graph]:
    """Two random regular graphs, each with an edge opened, joined at a bridge (degree 3) or a vertex (4)."""

    def connected(size: int) -> nx.Graph:
        while not nx.is_biconnected(graph := nx.random_regular_graph(degree, size, chance)):
            pass
        return graph

    half = max(half + half % 2, 6)
    joined = nx.disjoint_union(connected(half), connected(half))
    middles = [2 * half, 2 * half + (degree == 3)]
    for first, middle in zip((0, half), middles, strict=True):
        other = next(iter(joined[first]))
        joined.remove_edge(first, other)
        joined.add_edges_from([(first, middle), (other, middle)])
    joined.add_edges_from([middles] if degree == 3 else [])
    return [joined, connected(len(joined))]


FAMILIES = [
    bridge_or_chord,
    hub_on_two_cycles_or_one,
    functools.partial(regular, 3),
    functools.partial(regular, 4),
]


def labelled(graph: nx.Graph) -> Data:
    assert nx.diameter(graph) <= DELTA
    arcs, cuts = list(graph.to_directed().edges), set(nx.articulation_points(graph))
    bridges = set(map(frozenset, nx.bridges(graph)))
    return Data(
        torch.ones(len(graph), 1),
        torch.tensor(arcs).t(),
        vertices=torch.tensor([vertex in cuts for vertex in range(len(graph))]).long(),
        edges=torch.tensor([frozenset(arc) in bridges for arc in arcs]).long(),
    )


@functools.lru_cache(3)
def generate(seed: int) -> list[list[Data]]:
    chance = random.Random(seed)
    return [
        [
            labelled(graph)
            for _ in range(count)
            for family in FAMILIES
            for graph in family(chance.choice(sizes), chance)
        ]
        for count, sizes in PARTS
    ]


class Marker(torch.nn.Module):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.marks_edges = run.set == "edges"
        if run.model == "GIN":
            self.network = GIN(1, WIDTH, 2, norm="batch_norm", jk="cat")
        else:
            self.network = SGN(1, WIDTH, 1, delta=DELTA, mode="dfs")
        self.head = MLP([WIDTH * (1 + self.marks_edges), WIDTH, 2], norm=None)

    def forward(self, batch: Batch) -> Tensor:
        search = {"search": batch.search} if isinstance(self.network, SGN) else {}
        h = self.network(batch.x, batch.edge_index, **search)
        if self.marks_edges:
            ends = h.index_select(0, batch.edge_index.flatten()).unflatten(0, (2, -1))
            h = torch.cat([ends.amin(0), ends.amax(0)], dim=1)
        return self.head(h)


def score(run: Run, _: Path, device: str) -> Score:
    training, *held_out = generate(run.seed)

    def collate(part: list[Data]) -> Batch:
        return AddSearch(DELTA, "dfs")(Batch.from_data_list(part)).to(device)

    held_out = list(map(collate, held_out))
    if run.model == "majority":
        validation, test = (100 - 100 * batch[run.set].float().mean().item() for batch in held_out)
        return Score(0, validation, 0, test)
    model = Marker(run).to(device)

    def outputs(batch: Batch) -> Outputs:
        return model(batch), batch[run.set]

    starts = range(0, len(training), 32)
    batches = [functools.partial(outputs, collate(training[start : start + 32])) for start in starts]
    return train(
        model,
        lambda _: batches,
        lambda: tuple(map(outputs, held_out)),
        epochs=50,
        every=10,
        rate=0.002,
        weight_decay=1e-3,
        class_weight=torch.tensor([1, run.setting("cuts")], device=device),
    )


def tables(records: Records) -> list[str]:
    rows = []
    for marking in MARKINGS:
        budget, scores = tuned(records, marking, MODELS)
        if scores:
            cells = (f"{mean(each):.2f} ({min(each):.2f})" for each in map(tested, scores.values()))
            rows.append([f"Cut {marking}", budget, *cells])
    return [markdown(["Marking", "Seeds × settings", *MODELS], rows)]


EXPERIMENT = Experiment(list(every_run(MARKINGS, MODELS, GRID, splits=3)), score, tables)
