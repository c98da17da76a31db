"""What the manual's search for a preprocessing gains or loses on real spectra."""

from chemotools.derivative import SavitzkyGolay
from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

from skhdlss import AutoDiscriminant

from .real import evaluate, load_tables, show, with_mean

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
    tables, models = (
        load_tables(),
        {"as measured": AutoDiscriminant(), "search": search()},
    )
    table = evaluate(models, {name: tables[name] for name in NAMES})
    table = with_mean(table.unstack().loc[NAMES])
    show("AutoDiscriminant on spectra", table, [1, 1, 3, 3])


if __name__ == "__main__":
    main()
