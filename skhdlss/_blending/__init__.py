"""The two blends, as steps on arrays. Read the files in this order.

1. `prepared`: the rows' `levels` are removed, and `gaps` are filled.
2. `views`: the forms in which rules see the table.
3. `relevance`: how well each column of a view tells the classes apart, in each fold.
4. `auto` and `signature`: the families of ridge rules that each classifier tries.
5. `rules`: those rules' held-out scores, and their sum.
6. `shares`: what each rule counts for, from those scores.
7. `model`: the fitted blend, with its `softening` for strange rows.
8. `covariates`: a second blend for clinical columns, and the weights of the two.

`_fitting.calibrate` then finds the temperature, as it does for the six.
"""

from .auto import RIDGES, WEIGHTINGS, fit_auto
from .covariates import fit_coding, weigh_sources
from .design import Design
from .model import Blend, BlendFit
from .signature import fit_signature
from .stored import migrated
from .views import Ranks, Values, View
