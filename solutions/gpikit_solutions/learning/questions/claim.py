r"""
Someone ran two methods with ten seeds each. `my_gains` holds, for each seed, how much more the new
method earned than the old one. Set `mean_gain` to their mean. Set `standard_error` to
$s / \sqrt{10}$, where $s$ is their standard deviation with the divisor 9. Suppose that the mean and
$s$ stayed as they are: set `runs_needed` to the fewest seeds at which the mean would be more than
two standard errors.
"""

import math
import statistics
from typing import Any

TITLE = "How many runs does a claim need?"
POINTS = 3
MINUTES = 10
ORDER = 10
USES: list[str] = []

SOLUTION = """
mean_gain = my_gains.mean()
deviation = my_gains.std(ddof=1)
standard_error = deviation / np.sqrt(len(my_gains))
runs_needed = int((2 * deviation / mean_gain) ** 2) + 1
"""


def answers(problem: dict[str, Any]) -> dict[str, Any]:
    gains = list(problem["gains"])
    mean, deviation = statistics.mean(gains), statistics.stdev(gains)
    runs = 1
    while mean <= 2 * deviation / math.sqrt(runs):
        runs += 1
    return {"mean_gain": mean, "standard_error": deviation / math.sqrt(10), "runs_needed": runs}
