"""The one training loop. It chooses the epoch on validation data, and only records the test score."""

import math
from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from .replay import Replayer
from .runs import Score

Outputs = tuple[Tensor, Tensor]
"""Logits and labels."""


def accuracy(outputs: Outputs) -> Tensor:
    logits, labels = outputs
    return 100 * (logits.argmax(1) == labels).float().mean()


def roc_auc(outputs: Outputs) -> Tensor:
    """In per cent, for two classes; a tie counts half. Its shapes are fixed, so it can be replayed."""
    logits, labels = outputs
    margins = logits[:, 1] - logits[:, 0]
    negatives = margins.masked_fill(labels == 1, math.inf).sort().values
    twice_beaten = torch.searchsorted(negatives, margins) + torch.searchsorted(negatives, margins, right=True)
    return 50 * (twice_beaten * labels).sum() / (labels.sum() * (1 - labels).sum())


def train(
    model: torch.nn.Module,
    epoch_batches: Callable[[int], Iterable[Callable[[], Outputs]]],
    held_out: Callable[[], Sequence[Outputs]],
    *,
    epochs: int,
    every: int,
    rate: float,
    weight_decay: float,
    patience: int | None = None,
    class_weight: Tensor | None = None,
    metric: Callable[[Outputs], Tensor] = accuracy,
) -> Score:
    """Validates after `every` epochs. Without `patience`, all epochs run, at a cosine rate.

    A batch is a function that applies the model to it. One that recurs must be the same object each time.
    """
    device = next(model.parameters()).device
    replayer = Replayer(device)
    optimiser = torch.optim.Adam(
        model.parameters(),
        torch.tensor(rate, device=device),
        weight_decay=weight_decay,
        fused=True,
        capturable=replayer.records,
    )

    def step(batch: Callable[[], Outputs]) -> Tensor:
        model.train()
        optimiser.zero_grad()
        loss = cross_entropy(*batch(), class_weight)
        loss.backward()
        optimiser.step()
        return loss.detach()

    @torch.no_grad()
    def scores() -> Tensor:
        model.eval()
        validation, test = held_out()
        return torch.stack([metric(validation), cross_entropy(*validation), metric(test)])

    best, unread = Score(0, -1, 0, 0), {}
    for epoch in range(1, epochs + 1):
        for batch in epoch_batches(epoch):
            replayer.call(step, batch)
        if not patience:
            optimiser.param_groups[0]["lr"].fill_(rate * (1 + math.cos(math.pi * epoch / epochs)) / 2)
        if epoch % every == 0:
            unread[epoch] = replayer.call(scores).clone()
        # Reading a score waits for the GPU, so several are read at once.
        if unread and (len(unread) == 10 or epoch == epochs):
            read = zip(unread, torch.stack(list(unread.values())).tolist(), strict=True)
            best = max([best, *(Score(at, *values) for at, values in read)], key=Score.merit)
            unread.clear()
            if patience and epoch - best.epoch >= patience:
                break
    return best
