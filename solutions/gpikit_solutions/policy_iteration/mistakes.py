"""Mistakes that several of this assignment's functions can make, as edits to each one's source."""

from collections.abc import Iterator

from gpikit.questions import Edit, Mistake, before, rule, slip

STUDY_P = (
    "np.array([[[.7, .25, .05], [.15, .7, .15], [.05, .1, .85]],"
    " [[.45, .45, .1], [.2, .4, .4], [.1, .2, .7]]])"
)
STUDY_R = "np.array([[1., 0], [2, 4], [5, 6]])"
CHECK = "check_transitions(P)"
REPAIR = "P = P / P.sum(axis=2, keepdims=True)"
REPAIR_IN_PLACE = "P[...] = P / P.sum(axis=2, keepdims=True)"
START, RECORD = "policy = np.array(initial_policy, dtype=int)", "history.append((policy, V))"
IMPROVE, RETURN = "improve_policy(P, r, gamma, V)", "return policy, V, history"


def model_mistakes(prefix: str, first_line: str) -> Iterator[Mistake]:
    """Yield mistakes that any function of P, r and gamma can make."""
    yield slip(
        f"{prefix}-gamma-fixed",
        "Your results are what comes out when gamma is 0.9 whatever you are given. "
        "Which discount does your code really use?",
        before(first_line, "gamma = 0.9"),
    )
    yield rule(
        f"{prefix}-global-model",
        "Your results are those of the study-planning MDP whatever model you are given. "
        "Does a global variable stand where an argument should?",
        before(first_line, f"P, r = {STUDY_P}, {STUDY_R}"),
        before(first_line, f"P = {STUDY_P}"),
        before(first_line, f"r = {STUDY_R}"),
    )
    yield rule(
        f"{prefix}-sizes-fixed",
        "Your code is right only on models that fit the study-planning MDP's sizes. "
        "Where do your numbers of states and actions come from?",
        before(first_line, "P, r = P[:, [0, 1, 2]][:, :, [0, 1, 2]], r[[0, 1, 2]]"),
        before(first_line, "P, r = P[[0, 1]], r[:, [0, 1]]"),
        before(first_line, "P, r = P.reshape(2, 3, 3), r.reshape(3, 2)"),
        sign="verdicts",
    )


def validation_mistakes(prefix: str, first_line: str, unchecked: Edit) -> Iterator[Mistake]:
    """`unchecked` is the edit that takes validation away."""
    yield rule(
        f"{prefix}-no-validation",
        "A broken P goes through as if it were valid. Where is the model checked?",
        unchecked,
    )
    yield rule(
        f"{prefix}-repairs-P",
        "Given rows that do not sum to 1, you return the answer for a rescaled P. "
        "A repair hides the error from whoever made it: what should happen instead?",
        *(before(first_line, repair) for repair in (REPAIR, REPAIR_IN_PLACE)),
        *({CHECK: repair} for repair in (REPAIR, REPAIR_IN_PLACE) if CHECK in unchecked),
    )


def loop_mistakes(prefix: str, stop: str, caps: tuple[int, ...]) -> Iterator[Mistake]:
    """Yield mistakes that both iterations can make. `stop` is the test that ends the loop."""
    yield rule(
        f"{prefix}-start-ignored",
        "Your first round is not the policy that you were given. Where is `initial_policy` used?",
        {START: "policy = np.zeros(len(r), dtype=int)"},
        {START: "policy = improve_policy(P, r, gamma, np.zeros(len(r)))"},
    )
    yield slip(
        f"{prefix}-one-round",
        "You always stop after one round. Is the `return` inside the loop, or a policy "
        "compared with itself?",
        {stop: "True"},
        *([{stop: "(policy := improved) is improved"}] if prefix == "iteration" else []),
    )
    yield rule(
        f"{prefix}-capped",
        "Your run is cut off after a fixed number of rounds. What should end the loop?",
        *({"while True:": f"for _ in range({cap}):"} for cap in caps),
        *({stop: f"{stop} or len(history) == {cap}"} for cap in caps if prefix == "iteration"),
    )
    yield slip(
        f"{prefix}-gamma-not-passed",
        "Your results are what comes out when the improvement step uses gamma = 0.9 whatever "
        "it is given. Which discount reaches improve_policy?",
        {IMPROVE: "improve_policy(P, r, 0.9, V)"},
    )
    yield rule(
        f"{prefix}-plain-argmax",
        "Inside your loop a lead as small as rounding error wins. Does it use your tie rule?",
        {IMPROVE: "q_from_v(P, r, gamma, V).argmax(axis=1)"},
    )
    yield rule(
        f"{prefix}-keeps-tied-action",
        "Your loop keeps the current action when it ties for best. What does the tie rule ask for?",
        {
            IMPROVE: "np.where((Q := q_from_v(P, r, gamma, V))[np.arange(len(r)), policy]"
            f" >= Q.max(axis=1) - 1e-9, policy, {IMPROVE})"
        },
    )
    yield slip(
        f"{prefix}-history-length",
        "Your final answer is right, but `history` has an entry too many or too few. "
        "Is each round recorded exactly once, the last one included?",
        {RETURN: "return policy, V, history[:-1]"},
        {RETURN: "return policy, V, history[1:]"},
        {RETURN: "return policy, V, [*history, (policy, V)]"},
        {RETURN: "return policy, V, [(history[0][0], 0 * V), *history]"},
        {RETURN: "return policy, V, history[-1:]"},
        {RETURN: "return policy, V, []"},
    )
    yield slip(
        f"{prefix}-history-improved",
        "Each entry of `history` pairs the values with the next policy. Which policy earned them?",
        {RECORD: f"history.append(({IMPROVE}, V))"},
    )
    yield slip(
        f"{prefix}-history-aliased",
        "The entries of `history` all show the final state. Are they one array, changed in place?",
        {RETURN: "return policy, V, [(policy, values) for _, values in history]"},
        {RETURN: "return policy, V, [(actions, V) for actions, _ in history]"},
        {RETURN: "return policy, V, [(policy, V) for _ in history]"},
    )
    yield slip(
        f"{prefix}-history-remembered",
        "Your `history` begins with rounds from earlier calls. Is the list made anew in each call?",
        {"history = []": "history = globals().setdefault('kept', [])\ndel history[:-50]"},
        sign="remembers",
    )
    yield slip(
        f"{prefix}-order",
        "Your policies and values are right, but swapped. In which order are they asked for?",
        {RETURN: "return V, policy, history"},
        {RECORD: "history.append((V, policy))"},
    )
    yield slip(
        f"{prefix}-stale-values",
        "The V that you return is not the last round's. Which variable is returned?",
        {RETURN: "return policy, history[-2][1] if history[1:] else V, history"},
        {RETURN: "return policy, history[-2][1] if history[1:] else 0 * V, history"},
        {RETURN: "return policy, history[0][1], history"},
    )
    yield slip(
        f"{prefix}-changes-arguments",
        "An array that you were given is different afterwards. Is your policy a copy of the start?",
        {RETURN: f"initial_policy[:] = policy\n{RETURN}"},
        sign="changed",
    )
