"""One run of the molecule example's model, with SGN's layer or GINE's."""

import math
import random
import time
from pathlib import Path
from typing import NamedTuple

import torch
from scipy.stats import mannwhitneyu
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.nn import GINEConv

from examples.molecules import ATOM_SIZES, BOND_SIZES, MoleculeModel, Trainer
from sgn_fast.nn import SGNConv, fold
from sgn_fast.nn._dropout import Dropout

from .molecule_sets import Molecules, load
from .replay import Replayer
from .runs import Run, Score

# Batches are made once, so the epochs take turns with so many shuffles as make up about this many batches.
BATCHES_KEPT = 600
VALIDATIONS = 25


class Recipe(NamedTuple):
    """A run's settings name the fields that differ from these."""

    epochs: int
    width: int = 64
    layers: int = 4
    delta: int = 3
    dfs: int = 1
    terms: int = 8
    cycles: int = 10
    """The longest cycle counted, for the models that take cycle counts."""
    virtual: int = 0
    norm: int = 0
    drop: float = 0.0
    batch: int = 128
    rate: float = 0.008
    decay: float = 0.1

    @classmethod
    def of(cls, run: Run) -> "Recipe":
        named = (part.split("=") for part in run.settings.split())
        return cls(**{name: cls.__annotations__[name](value) for name, value in named})

    @property
    def mode(self) -> str:
        return "dfs" if self.dfs else "bfs"


def size_of(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())


def make_model(run: Run, recipe: Recipe, whole: Data) -> MoleculeModel:
    """GINE is made wider, until it has as many parameters as SGN would have with the same inputs."""

    def sgn(width: int, edge_dim: int) -> nn.Module:
        options = {"edge_dim": edge_dim, "term_channels": recipe.terms, "hidden_channels": width}
        return SGNConv(width, width, recipe.delta, recipe.mode, **options)

    def gine(width: int, edge_dim: int) -> nn.Module:
        layers = nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        return GINEConv(nn.Sequential(*layers), edge_dim=edge_dim)

    from_ogb = run.set.startswith("mol")
    frame = {
        "layers": recipe.layers,
        "outputs": 10 if run.set == "CSL" else 1,
        "atom_sizes": ATOM_SIZES if from_ogb else [int(whole.x.max()) + 1],
        "bond_sizes": BOND_SIZES if from_ogb else [int(whole.edge_attr.max()) + 1],
        "atom_features": whole.node_features.size(1) if "node_features" in whole else 0,
        "bond_features": whole.edge_features.size(1) if "edge_features" in whole else 0,
        "virtual_node": bool(recipe.virtual),
        "batch_norm": bool(recipe.norm),
    }
    model, width = MoleculeModel(recipe.width, make_conv=sgn, **frame), recipe.width
    if run.model.startswith("GINE"):
        wanted = size_of(model)
        while size_of(model := MoleculeModel(width, make_conv=gine, **frame)) < wanted:
            width += 1
    model.dropout = Dropout(recipe.drop)
    return model


def loss_of(name: str, out: Tensor, y: Tensor) -> Tensor:
    if name == "CSL":
        return functional.cross_entropy(out, y)
    losses = {"ZINC": functional.l1_loss, "molesol": functional.mse_loss}
    return losses.get(name, functional.binary_cross_entropy_with_logits)(out[:, 0], y)


def metric_of(name: str, out: Tensor, y: Tensor) -> float:
    """The set's published measure: MAE, RMSE, or accuracy or ROC AUC in per cent."""
    if name == "CSL":
        return 100 * (out.argmax(1) == y).float().mean().item()
    if name in ("ZINC", "molesol"):
        return loss_of(name, out, y).item() ** (0.5 if name == "molesol" else 1)
    active, inactive = out[y == 1, 0].numpy(), out[y == 0, 0].numpy()
    return 100 * float(mannwhitneyu(active, inactive).statistic) / (len(active) * len(inactive))


def score(run: Run, folder: Path, device: str, tested: bool = True) -> Score:
    """The test molecules are scored once, with the weights that validation chose, and only if `tested`."""
    recipe = Recipe.of(run)
    molecules: Molecules = load(folder, run.set, run.model.partition("+")[2], recipe.cycles)
    model, batches = make_model(run, recipe, molecules.whole).to(device), []
    training, validation, test = molecules.split(run.seed)

    def add_batches(parts: list[Tensor]) -> range:
        for ids in parts:
            batch = molecules.batch(ids)
            options = {}
            if run.model.startswith("SGN"):
                options["search"] = fold(batch, recipe.delta, recipe.mode, threads=1).to(device)
            batches.append((batch.to(device), options))
        return range(len(batches) - len(parts), len(batches))

    def outputs(index: int) -> Tensor:
        batch, options = batches[index]
        return model(batch, **options)

    def step(index: int) -> Tensor:
        return trainer.descend(loss_of(run.set, outputs(index), batches[index][0].y))

    @torch.no_grad()
    def evaluate(part: range) -> tuple[float, float]:
        model.eval()
        out, y = torch.cat([outputs(i) for i in part]).cpu(), torch.cat([batches[i][0].y for i in part]).cpu()
        return metric_of(run.set, out, y), loss_of(run.set, out, y).item()

    count = math.ceil(len(training) / recipe.batch)
    orders = [torch.randperm(len(training)) for _ in range(min(BATCHES_KEPT // count or 1, recipe.epochs, 8))]
    shuffles = [add_batches(training[order].tensor_split(count)) for order in orders]
    held_out = add_batches(validation.split(256))
    trainer = Trainer(model, recipe.epochs * count, recipe.rate, recipe.decay)
    replayer, shuffler, started = Replayer(torch.device(device)), random.Random(run.seed), time.monotonic()
    sign, best = -1 if run.set in ("ZINC", "molesol") else 1, None
    for epoch in range(recipe.epochs):
        model.train()
        for number, index in enumerate(
            shuffler.sample(shuffles[epoch % len(shuffles)], count), epoch * count
        ):
            trainer.set_rate(number)
            replayer.call(step, index)
        if (recipe.epochs - 1 - epoch) % math.ceil(recipe.epochs / VALIDATIONS) == 0:
            found, loss = evaluate(held_out)
            if best is None or (sign * found, -loss) > (sign * best.validation, -best.validation_loss):
                best = Score(epoch + 1, found, loss, math.nan)
                weights = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    seconds = (time.monotonic() - started) / recipe.epochs
    model.load_state_dict(weights)
    found = evaluate(add_batches(test.split(256)))[0] if tested else math.nan
    return best._replace(test=found, notes=f"parameters={size_of(model)} epoch_seconds={seconds:.2f}")
