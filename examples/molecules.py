"""Trains a model on molecules, saves it, and scores SMILES with it.

python examples/molecules.py                                         made-up molecules, without RDKit
python examples/molecules.py --csv esol.csv --target solubility --model esol.pt
python examples/molecules.py --model esol.pt --score CCO c1ccccc1O

A molecule is a `Data` with the integer columns of OGB's data sets, in `x` and `edge_attr`.
"""

import argparse
import copy
import csv
import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import seed_everything
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import global_add_pool

from sgn_fast.nn import SGNConv
from sgn_fast.transforms import AddFeatures

# OGB's columns: what RDKit is asked, and the answers in order. Any other answer takes the last number.
ATOM_COLUMNS = {
    "GetAtomicNum": [*range(1, 119), None],
    "GetChiralTag": ["CHI_UNSPECIFIED", "CHI_TETRAHEDRAL_CW", "CHI_TETRAHEDRAL_CCW", "CHI_OTHER", None],
    "GetTotalDegree": [*range(11), None],
    "GetFormalCharge": [*range(-5, 6), None],
    "GetTotalNumHs": [*range(9), None],
    "GetNumRadicalElectrons": [*range(5), None],
    "GetHybridization": ["SP", "SP2", "SP3", "SP3D", "SP3D2", None],
    "GetIsAromatic": [False, True],
    "IsInRing": [False, True],
}
BOND_COLUMNS = {
    "GetBondType": ["SINGLE", "DOUBLE", "TRIPLE", "AROMATIC", None],
    "GetStereo": ["STEREONONE", "STEREOZ", "STEREOE", "STEREOCIS", "STEREOTRANS", "STEREOANY"],
    "GetIsConjugated": [False, True],
}
ATOM_SIZES = tuple(map(len, ATOM_COLUMNS.values()))
BOND_SIZES = tuple(map(len, BOND_COLUMNS.values()))


class MoleculeModel(nn.Module):
    """Residual layers over atoms and bonds, then a sum over each molecule.

    `atom_features` and `bond_features` are the widths of what `AddFeatures` attached, or 0 to do without.
    """

    def __init__(
        self,
        width: int = 64,
        layers: int = 4,
        outputs: int = 1,
        *,
        atom_sizes: Sequence[int] = ATOM_SIZES,
        bond_sizes: Sequence[int] = BOND_SIZES,
        atom_features: int = 0,
        bond_features: int = 0,
        virtual_node: bool = False,
        batch_norm: bool = False,
        dropout: float = 0.0,
        make_conv: Callable[[int, int], nn.Module] | None = None,
    ) -> None:
        super().__init__()
        self.atom_sizes, self.bond_sizes = atom_sizes, bond_sizes
        self.atom_features, self.bond_features = atom_features, bond_features
        self.atoms = nn.Linear(sum(atom_sizes) + atom_features, width)
        nn.init.normal_(self.atoms.weight, std=0.5 / math.sqrt(len(atom_sizes)))
        # Each layer embeds the one-hot bond columns itself, which costs less than a wide `edge_attr` would.
        edge_dim = sum(bond_sizes) + bond_features
        self.convs = nn.ModuleList((make_conv or sgn_layer)(width, edge_dim) for _ in range(layers))
        self.norms = nn.ModuleList(
            nn.Sequential(nn.BatchNorm1d(width), nn.ReLU()) if batch_norm else nn.Identity()
            for _ in range(layers)
        )
        self.virtual = nn.ModuleList(mlp(width, width) for _ in range(layers - 1 if virtual_node else 0))
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Sequential(nn.Linear(width, width), nn.SiLU(), mlp(width, outputs))

    def forward(self, batch: Batch, **conv_options: Any) -> Tensor:
        atoms = encoded(batch.x, self.atom_sizes, batch.node_features if self.atom_features else None)
        bonds = encoded(batch.edge_attr, self.bond_sizes, batch.edge_features if self.bond_features else None)
        h = self.atoms(atoms)

        def pooled(h: Tensor) -> Tensor:
            # Divided so that a molecule's sum starts out near the size of an atom's state.
            return global_add_pool(h, batch.batch, batch.num_graphs) / 8

        for index, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            h = h + self.dropout(norm(conv(h, batch.edge_index, bonds, **conv_options)))
            # As a real vertex, the virtual node would make every ball the whole molecule.
            if index < len(self.virtual):
                h = h + self.virtual[index](pooled(h)).index_select(0, batch.batch)
        return self.head(self.dropout(pooled(h)))


def encoded(columns: Tensor, sizes: Sequence[int], features: Tensor | None) -> Tensor:
    """Each integer column one-hot, and then the features."""
    parts = [functional.one_hot(column, size) for column, size in zip(columns.unbind(1), sizes, strict=True)]
    return torch.cat(parts if features is None else [*parts, features], dim=1).float()


def sgn_layer(width: int, edge_dim: int) -> nn.Module:
    return SGNConv(width, width, delta=3, mode="dfs", edge_dim=edge_dim, hidden_channels=width)


def mlp(width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, outputs))


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al. 2024): each matrix moves along its momentum, made nearly orthogonal.

    Unlike `torch.optim.Muon`, this takes all matrices of one shape at once, which small layers need.
    """

    def __init__(self, matrices: list[Tensor], lr: Tensor, weight_decay: float) -> None:
        shapes = dict.fromkeys(matrix.shape for matrix in matrices)
        groups = [{"params": [matrix for matrix in matrices if matrix.shape == shape]} for shape in shapes]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradient = torch.stack([matrix.grad for matrix in matrices]).flatten(1, -2)
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradient))
            x = gradient.lerp_(momentum.lerp_(gradient, 0.05), 0.95)
            x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
            for _ in range(5):
                gram = x @ x.mT
                x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
            # This makes a step as large as AdamW's, so that the two can share a rate.
            x *= -0.2 * math.sqrt(max(x.shape[1:])) * rate
            torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            torch._foreach_add_(matrices, x.view(-1, *matrices[0].shape).unbind())


class Trainer:
    """Muon for the hidden matrices and AdamW for the rest, at a rate that warms up and then falls to 0."""

    def __init__(self, model: MoleculeModel, steps: int, rate: float, weight_decay: float) -> None:
        self.model, self.steps, self.peak_rate = model, steps, rate
        self.rate = torch.zeros((), device=model.atoms.weight.device)
        hidden, outer, vectors = [], [], []
        for name, parameter in model.named_parameters():
            reads_input = name.startswith("atoms") or "edge_encoder" in name or ".lin." in name
            is_outer = reads_input or parameter is model.head[-1][-1].weight
            (vectors if parameter.dim() < 2 else outer if is_outer else hidden).append(parameter)
        groups = [{"params": outer, "weight_decay": weight_decay}, {"params": vectors, "weight_decay": 0}]
        adam = torch.optim.AdamW(groups, self.rate, (0.9, 0.99), fused=True, capturable=self.rate.is_cuda)
        self.optimisers = Muon(hidden, self.rate, weight_decay), adam

    def set_rate(self, step: int) -> None:
        done = (step + 0.5) / self.steps
        self.rate.fill_(self.peak_rate * min(done / 0.03, 1 - done))

    def descend(self, loss: Tensor) -> Tensor:
        self.model.zero_grad()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
        return loss.detach()


class Predictor:
    """A model with all that scoring needs: its features, and how to read its output."""

    def __init__(self, **settings: Any) -> None:
        self.settings, self.add_features = settings, AddFeatures(None, settings["max_length"])
        self.model = MoleculeModel(
            atom_features=len(self.add_features.columns),
            bond_features=len(self.add_features.edge_columns),
            virtual_node=settings["virtual_node"],
        ).to("cuda" if torch.cuda.is_available() else "cpu")

    def outputs(self, batch: Batch) -> Tensor:
        return self.model(self.add_features(batch).to(self.model.atoms.weight.device))[:, 0]

    @torch.no_grad()
    def predict(self, molecules: Sequence[Data]) -> Tensor:
        """Probabilities if the targets were all 0 or 1, and otherwise values in the targets' units."""
        self.model.eval()
        out = torch.cat([self.outputs(batch).cpu() for batch in DataLoader(molecules, batch_size=512)])
        return (
            out.sigmoid() if self.settings["binary"] else out * self.settings["std"] + self.settings["mean"]
        )

    def save(self, path: str) -> None:
        torch.save({"settings": self.settings, "weights": self.model.state_dict()}, path)

    @classmethod
    def load(cls, path: str) -> "Predictor":
        saved = torch.load(path, map_location="cpu", weights_only=True)
        predictor = cls(**saved["settings"])
        predictor.model.load_state_dict(saved["weights"])
        return predictor


def targets_of(molecules: Sequence[Data]) -> Tensor:
    return torch.tensor([float(molecule.y) for molecule in molecules])


def fit(
    training: Sequence[Data], validation: Sequence[Data], epochs: int, virtual_node: bool = False
) -> Predictor:
    """Keeps the epoch with the lowest validation loss."""
    y, held_out = targets_of(training), targets_of(validation)
    binary, mean, std = set(y.tolist()) <= {0, 1}, y.mean().item(), y.std().item() or 1.0
    predictor = Predictor(max_length=10, virtual_node=virtual_node, binary=binary, mean=mean, std=std)
    model, loader = predictor.model, DataLoader(training, batch_size=64, shuffle=True)
    trainer, best = Trainer(model, epochs * len(loader), rate=0.005, weight_decay=0.1), (math.inf, {})
    for epoch in range(epochs):
        model.train()
        for step, batch in enumerate(loader, epoch * len(loader)):
            out = predictor.outputs(batch)
            y = batch.y.flatten().to(out)
            trainer.set_rate(step)
            trainer.descend(
                functional.binary_cross_entropy_with_logits(out, y)
                if binary
                else functional.l1_loss(out, (y - mean) / std)
            )
        measure = functional.binary_cross_entropy if binary else functional.l1_loss
        loss = measure(predictor.predict(validation), held_out).item()
        print(f"epoch {epoch + 1}: validation {'log loss' if binary else 'MAE'} {loss:.4f}")
        if loss < best[0]:
            best = loss, copy.deepcopy(model.state_dict())
    model.load_state_dict(best[1])
    return predictor


def from_smiles(smiles: str, y: float | None = None) -> Data:
    """In OGB's columns. PyG's own `from_smiles` numbers them differently, so do not mix the two."""
    try:
        from rdkit import Chem
    except ModuleNotFoundError:
        raise SystemExit("Reading SMILES needs RDKit: pip install rdkit") from None
    molecule = Chem.MolFromSmiles(smiles)
    if molecule is None or not molecule.GetNumAtoms():
        raise ValueError(f"RDKit finds no molecule in the SMILES {smiles!r}")

    def table(parts: Sequence[Any], columns: dict[str, list[Any]]) -> Tensor:
        rows = torch.empty(len(parts), len(columns), dtype=torch.long)
        for column, (question, answers) in enumerate(columns.items()):
            numbers = {str(answer): number for number, answer in enumerate(answers)}
            found = [numbers.get(str(getattr(part, question)()), len(answers) - 1) for part in parts]
            rows[:, column] = torch.tensor(found)
        return rows

    # Each bond is listed once: an SGN layer hears it both ways.
    bonds = list(molecule.GetBonds())
    ends = torch.tensor([(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds], dtype=torch.long)
    x = table(list(molecule.GetAtoms()), ATOM_COLUMNS)
    return Data(x, ends.view(-1, 2).t(), table(bonds, BOND_COLUMNS), y)


def read_csv(path: str, smiles: str, target: str) -> list[Data]:
    with open(path, newline="", encoding="utf-8-sig") as lines:
        rows, molecules = csv.DictReader(lines), []
        if not {smiles, target} <= set(rows.fieldnames or ()):
            raise ValueError(f"{path} has columns {rows.fieldnames}: name two with --smiles and --target")
        for row in rows:
            try:
                if not math.isfinite(y := float(row[target])):
                    raise ValueError(f"the target is {y}")
                molecules.append(from_smiles(row[smiles], y))
            except (TypeError, ValueError) as error:
                raise ValueError(f"{path}, line {rows.line_num}: {error}") from None
    return molecules


def made_up() -> Data:
    """A chain of carbons that one more bond closes into a ring. The target counts its double bonds."""
    size = random.randint(8, 16)
    start, length = random.randint(0, size - 7), random.randint(3, 7)
    ends = [*((atom, atom + 1) for atom in range(size - 1)), (start, start + length - 1)]
    x, bonds = torch.zeros(size, len(ATOM_SIZES)).long(), torch.zeros(size, len(BOND_SIZES)).long()
    x[:, 0], bonds[:-1, 0] = ATOM_COLUMNS["GetAtomicNum"].index(6), torch.rand(size - 1) < 0.4
    return Data(x, torch.tensor(ends).t(), bonds, bonds[start : start + length - 1, 0].sum().item())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--csv", help="a table of molecules to train on")
    parser.add_argument("--smiles", default="smiles", help="its column of SMILES")
    parser.add_argument("--target", default="y", help="its column to predict: a number, or 0 and 1")
    parser.add_argument("--epochs", type=int, help="by default 50, or 12 on made-up molecules")
    parser.add_argument("--virtual-node", action="store_true")
    parser.add_argument("--model", help="the file to save the model in, or to score with")
    parser.add_argument("--score", nargs="+", metavar="SMILES", help="score these, and train nothing")
    options = parser.parse_args()
    if options.score:
        if options.csv or not options.model:
            parser.error("--score needs the --model that an earlier call saved, and takes no --csv")
        scores = Predictor.load(options.model).predict(list(map(from_smiles, options.score)))
        for smiles, score in zip(options.score, scores.tolist(), strict=True):
            print(f"{smiles}\t{score:.4f}")
        return

    seed_everything(0)
    if options.csv:
        molecules = read_csv(options.csv, options.smiles, options.target)
    else:
        molecules = [made_up() for _ in range(600)]
    if len(molecules) < 10:
        parser.error(f"{len(molecules)} molecules are too few to hold a tenth out")
    training, validation, test = torch.utils.data.random_split(molecules, [0.8, 0.1, 0.1])
    predictor = fit(training, validation, options.epochs or (50 if options.csv else 12), options.virtual_node)
    if options.model:
        predictor.save(options.model)
    found, y = predictor.predict(test), targets_of(test)
    if predictor.settings["binary"]:
        print(f"test accuracy {(found.round() == y).float().mean():.1%}")
    else:
        explained = 1 - functional.mse_loss(found, y) / y.var(correction=0)
        print(f"test MAE {functional.l1_loss(found, y):.4f}, variance explained {explained:.1%}")


if __name__ == "__main__":
    main()
