"""What a question file may take from the kit into code that goes into the handout.

Such code finds these names without the kit, which students lack.
"""

from typing import Any

from .cases import Chances
from .chance import assert_drawn_from, epsilon_greedy_chances, estimate
from .experience import recorded
from .values import Names, assert_within, hand_over, same_text, same_value

_ALL: list[Any] = [Chances, assert_drawn_from, epsilon_greedy_chances, estimate, recorded]
_ALL += [Names, assert_within, hand_over, same_text, same_value]
HELPERS = {helper.__name__: helper for helper in _ALL}
