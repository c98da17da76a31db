"""The two blends, as steps on arrays. Read the files in this order.

1. `views`: the forms in which rules see the table.
2. `relevance`: how well each column of a view tells the classes apart, in each fold.
3. `auto` and `signature`: the families of ridge rules that each classifier tries.
4. `rules`: those rules' held-out scores, and their sum.
5. `shares`: what each rule counts for, from those scores.

`_fitting.calibrate` then finds the temperature, as it does for the six.
"""

from .auto import RIDGES, WEIGHTINGS, fit_auto
from .design import Design
from .rules import Blend, BlendFit
from .signature import SignatureFit, fit_signature
from .stored import migrated
from .views import Ranks, Values, View
