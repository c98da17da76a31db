"""The moments of the columns, against SciPy's analysis of variance."""

from scipy import stats

from skhdlss._data import wrap
from skhdlss._linalg import RowParts, summarise
from tests.helpers import assert_close, classes
from tests.linalg.test_deletion import plain_labels


def test_the_summary_holds_the_class_means_and_the_f_statistics():
    X, y = classes([5, 7, 9], 40)
    summary = summarise(wrap(X), RowParts.whole(plain_labels(y)))
    rows = [X[y == label] for label in range(3)]
    assert_close(summary.means, [each.mean(axis=0) for each in rows])
    assert_close(summary.f_ratios, stats.f_oneway(*rows).statistic, 1e-6)
    against_rest = stats.ttest_ind(rows[1], X[y != 1]).statistic
    assert_close(summary.ratios[0, 1], against_rest**2, 1e-6)
