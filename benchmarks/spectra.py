"""What the manual's search for a preprocessing gains or loses on real spectra."""

import pandas as pd
from chemotools.derivative import SavitzkyGolay
from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

from skhdlss import AutoDiscriminant

from .real import MEASURES, cross_validate, in_parallel, load_sets, show, with_mean

NAMES = ["forages", "grapes", "meat", "ham"]


def search():
    """Return the search of doc/guide/spectra.rst."""
    steps = [("scatter", "passthrough"), ("derivative", "passthrough")]
    scatters = StandardNormalVariate(), MultiplicativeScatterCorrection()
    derivatives = (SavitzkyGolay(15, polyorder=2, deriv=order) for order in (1, 2))
    return GridSearchCV(
        Pipeline([*steps, ("classify", AutoDiscriminant())]),
        {
            "scatter": ["passthrough", *scatters],
            "derivative": ["passthrough", *derivatives],
        },
        scoring="neg_log_loss",
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    )


def main():
    sets, models = load_sets(), {"as measured": AutoDiscriminant(), "search": search()}
    index = pd.MultiIndex.from_product([NAMES, models])
    jobs = ((models[model], *sets[name]) for name, model in index)
    table = pd.DataFrame(in_parallel(cross_validate, jobs), index, MEASURES)
    table = with_mean(table.unstack().loc[NAMES])
    show("AutoDiscriminant on spectra", table, [1, 1, 3, 3])


if __name__ == "__main__":
    main()
