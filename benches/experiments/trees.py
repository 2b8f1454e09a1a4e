"""Gradient-boosted trees, as the experiments on features fit and score them."""

import numpy as np

from .runs import Score

Part = tuple[np.ndarray, np.ndarray]


def boosted_trees(training: Part, validation: Part, test: Part, by_auc: bool, **settings: float) -> Score:
    """Fits on `training`, and keeps the number of rounds at which `validation` has the least loss."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.metrics import roc_auc_score
    from threadpoolctl import threadpool_limits

    def merit(chances: np.ndarray, y: np.ndarray) -> float:
        return 100 * (roc_auc_score(y, chances[:, 1]) if by_auc else (chances.argmax(1) == y).mean())

    with threadpool_limits(1):
        trees = HistGradientBoostingClassifier(early_stopping=False, random_state=0, **settings).fit(
            *training
        )
        staged = list(trees.staged_predict_proba(validation[0]))
        losses = [-np.log(chances[np.arange(len(chances)), validation[1]]).mean() for chances in staged]
        best = int(np.argmin(losses))
        on_test = list(trees.staged_predict_proba(test[0]))[best]
    return Score(best + 1, merit(staged[best], validation[1]), losses[best], merit(on_test, test[1]))
