r"""
Your hand of blackjack is `Hand(my_total, my_usable_ace, my_shown)`, and its number is `hand.state`.
`Blackjack(hand)` deals it at the start of every episode. Estimate its value by Monte Carlo with
$\gamma = 1$, from 3,000 episodes each, under `sticking_on(20)` and under
`sticking_on(my_threshold)`. Set `hand_values` to the two estimates, in that order. They will differ
from run to run, and the grader allows for that.
"""

from typing import Any

from gpikit.questions import Answer, Shape, estimate
from gpikit_reference import blackjack

TITLE = "What is your hand worth?"
POINTS = 5
MINUTES = 10
ORDER = 9
USES = ["returns", "mc_prediction"]

SOLUTION = """
hand = Hand(my_total, my_usable_ace, my_shown)
hand_values = [
    mc_prediction(Blackjack(hand), sticking_on(threshold), 3000, 1.0, rng)[hand.state]
    for threshold in (20, my_threshold)
]
"""


def answers(problem: dict[str, Any]) -> dict[str, Any]:
    hand = problem["total"], problem["usable_ace"], problem["shown"]
    bold, careful = (
        blackjack.chances_of_a_hand(*hand, each) for each in (20, problem["threshold"])
    )
    # One run is a game under each policy, and the two games are independent.
    outcomes, chances = [], []
    for first in (-1, 0, 1):
        for second in (-1, 0, 1):
            outcomes.append((first, second))
            chances.append(bold[first + 1] * careful[second + 1])
    return {"hand_values": Answer(estimate(outcomes, runs=3000, chances=chances), form=Shape((2,)))}
