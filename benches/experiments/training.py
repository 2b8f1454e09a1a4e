"""The one training loop. It chooses the epoch on validation data, and only records the test score."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from .runs import Score

Outputs = tuple[Tensor, Tensor]
"""Logits and labels."""


def train(
    model: torch.nn.Module,
    epoch_outputs: Callable[[int], Iterable[Outputs]],
    held_out: Callable[[], tuple[Outputs, Outputs]],
    *,
    epochs: int,
    every: int,
    rate: float,
    weight_decay: float,
    patience: int | None = None,
) -> Score:
    """Validates after `every` epochs. Without `patience`, all epochs run, at a cosine rate."""
    optimiser = torch.optim.Adam(model.parameters(), rate, weight_decay=weight_decay, fused=True)
    schedule = None if patience else torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    best, unread = Score(0, -1, 0, 0), []
    for epoch in range(1, epochs + 1):
        model.train()
        for outputs in epoch_outputs(epoch):
            optimiser.zero_grad()
            cross_entropy(*outputs).backward()
            optimiser.step()
        if schedule:
            schedule.step()
        if epoch % every == 0:
            model.eval()
            with torch.no_grad():
                validation, test = held_out()
                unread.append(
                    (epoch, torch.stack([accuracy(validation), cross_entropy(*validation), accuracy(test)]))
                )
        # Reading a score waits for the GPU, so several are read at once.
        if len(unread) == 10 or epoch == epochs:
            best = max([best, *(Score(at, *values.tolist()) for at, values in unread)], key=Score.merit)
            unread.clear()
            if patience and epoch - best.epoch >= patience:
                break
    return best


def accuracy(outputs: Outputs) -> Tensor:
    logits, labels = outputs
    return 100 * (logits.argmax(1) == labels).float().mean()
