"""SGN in the place of GCN, with no tuning."""

from .runs import Experiment, Records, every_run
from .tables import markdown, spread, tested, tuned
from .vertices import score

SETS = ["cora", "wisconsin", "chameleon"]
MODELS = ["SGN-BF", "SGN-DF", "bare-BF", "bare-DF", "GCN"]


def tables(records: Records) -> list[str]:
    rows = []
    for dataset in SETS:
        budget, scores = tuned(records, dataset, MODELS)
        if scores:
            rows.append([dataset.title(), budget, *(spread(tested(each)) for each in scores.values())])
    return [markdown(["Set", "Splits × settings", *MODELS], rows)]


EXPERIMENT = Experiment(list(every_run(SETS, MODELS, ["wd=5e-4"])), score, tables)
