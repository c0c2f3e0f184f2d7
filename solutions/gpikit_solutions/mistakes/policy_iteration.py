"""Known mistakes in the policy-iteration functions. To add one, add an entry here."""

from ..catalogue import Edit, Mistakes, before

MISTAKES = Mistakes()
slip, rule, misunderstanding = MISTAKES.slip, MISTAKES.rule, MISTAKES.misunderstanding

STUDY_P = (
    "np.array([[[.7, .25, .05], [.15, .7, .15], [.05, .1, .85]],"
    " [[.45, .45, .1], [.2, .4, .4], [.1, .2, .7]]])"
)
STUDY_R = "np.array([[1., 0], [2, 4], [5, 6]])"
CHECK = "check_transitions(P)"
REPAIR = "P = P / P.sum(axis=2, keepdims=True)"
REPAIR_IN_PLACE = "P[...] = P / P.sum(axis=2, keepdims=True)"


def model_mistakes(prefix: str, first_line: str) -> None:
    """Mistakes that any function of P, r and gamma can make."""
    slip(
        f"{prefix}-gamma-fixed",
        "Your results are what comes out when gamma is 0.9 whatever you are given. "
        "Which discount does your code really use?",
        before(first_line, "gamma = 0.9"),
    )
    rule(
        f"{prefix}-global-model",
        "Your results are those of the study-planning MDP whatever model you are given. "
        "Does a global variable stand where an argument should?",
        before(first_line, f"P, r = {STUDY_P}, {STUDY_R}"),
        before(first_line, f"P = {STUDY_P}"),
        before(first_line, f"r = {STUDY_R}"),
    )
    rule(
        f"{prefix}-sizes-fixed",
        "Your code is right only on models that fit the study-planning MDP's sizes. "
        "Where do your numbers of states and actions come from?",
        before(first_line, "P, r = P[:, [0, 1, 2]][:, :, [0, 1, 2]], r[[0, 1, 2]]"),
        before(first_line, "P, r = P[[0, 1]], r[:, [0, 1]]"),
        before(first_line, "P, r = P.reshape(2, 3, 3), r.reshape(3, 2)"),
        sign="verdicts",
    )


def validation_mistakes(prefix: str, first_line: str, unchecked: Edit) -> None:
    """`unchecked` is the edit that takes validation away."""
    rule(
        f"{prefix}-no-validation",
        "A broken P goes through as if it were valid. Where is the model checked?",
        unchecked,
    )
    rule(
        f"{prefix}-repairs-P",
        "Given rows that do not sum to 1, you return the answer for a rescaled P. "
        "A repair hides the error from whoever made it: what should happen instead?",
        *(before(first_line, repair) for repair in (REPAIR, REPAIR_IN_PLACE)),
        *({CHECK: repair} for repair in (REPAIR, REPAIR_IN_PLACE) if CHECK in unchecked),
    )


MISTAKES.question = "check_transitions"
ROW_ERROR = "np.abs(P.sum(axis=2) - 1)"
SHAPE = "P.ndim != 3 or P.shape[1] != P.shape[2]"
FINITE = "not np.isfinite(P).all()"
NEGATIVE = "(P < 0).any()"
TOO_FAR = "row_error.max() > 1e-6"
rule(
    "check-too-strict",
    "You refuse rows that miss 1 only by rounding. Does 0.1 + 0.2 equal 0.3 in floating point?",
    {"> 1e-6": "!= 0"},
    {"1e-6": "1e-12"},
)
rule(
    "check-too-loose",
    "Rows that are off by a little more than 1e-4 get through. How wide is your tolerance?",
    {"1e-6": "1e-3"},
    {"1e-6": "0.06"},
    {"1e-6": "0.11"},
)
slip(
    "check-sums-columns",
    "You accept an array whose columns sum to 1, and refuse one whose rows do. "
    "Which axis is the next state?",
    {"axis=2": "axis=1"},
)
slip(
    "check-first-action",
    "Only action 0 is being checked. Does the function end before it has seen the others?",
    {ROW_ERROR: "np.abs(P[0].sum(axis=1) - 1)"},
    before(f"if {FINITE}:", "P = P[:1]"),
)
slip(
    "check-last-action",
    "Only the last action is being checked. Is the test inside the loop, or after it?",
    {ROW_ERROR: "np.abs(P[-1].sum(axis=1) - 1)"},
    before(f"if {FINITE}:", "P = P[-1:]"),
)
slip(
    "check-skips-rows",
    "A bad row is found in some places and missed in others. Do your loops reach every (a, s)?",
    *(
        {TOO_FAR: f"(row_error[{rows}] > 1e-6).any()"}
        for rows in (":, :-1", ":, 1:", ":, 0", ":, -1", ":-1", "1:", ":2", ":, :3", "-1, -1")
    ),
)
slip(
    "check-no-absolute",
    "Rows that miss 1 on one side are refused, and on the other accepted. "
    "What sign can an error have?",
    {ROW_ERROR: "P.sum(axis=2) - 1"},
    {ROW_ERROR: "1 - P.sum(axis=2)"},
)
misunderstanding(
    "check-errors-cancel",
    "A row that is too large and one that is too small excuse each other. "
    "Is each row judged alone?",
    *({"P.sum(axis=2)": f"P.sum(axis=2).mean({axis})"} for axis in ("", "axis=0", "axis=1")),
)
slip(
    "check-all-for-any",
    "You refuse P only when all of its rows are wrong. How many bad rows does it take?",
    {"row_error.max()": "row_error.min()"},
)
misunderstanding(
    "check-no-row-sums",
    "Rows that do not sum to 1 are never refused. Is that test there, and can it be reached?",
    {TOO_FAR: "False"},
)
rule(
    "check-zero-row",
    "A row of zeros gets through. Even a final state has a next state: what must its row sum to?",
    {TOO_FAR: "((row_error > 1e-6) & P.any(axis=2)).any()"},
)
rule(
    "check-negatives",
    "A row with a negative entry gets through when it sums to 1. What else makes a distribution?",
    {NEGATIVE: "False"},
    {NEGATIVE: "(P < -1e-3).any()"},
    {NEGATIVE: "False", "P.sum(axis=2)": "abs(P.sum(axis=2))"},
)
rule(
    "check-absolute-entries",
    "A row gets through when its entries' sizes sum to 1, whatever their signs. "
    "Can a chance be negative?",
    {NEGATIVE: "False", "P.sum(axis=2)": "abs(P).sum(axis=2)"},
)
rule(
    "check-no-entries",
    "Neither negative entries nor NaN are refused. Are those tests there, and do they raise?",
    {NEGATIVE: "False", FINITE: "False"},
)
slip(
    "check-refuses-zeros",
    "You refuse a valid P that holds zeros and ones. Can a transition be impossible, or certain?",
    {"P < 0": "P <= 0"},
)
rule(
    "check-nan",
    "NaN gets through. What does any comparison with NaN give?",
    {FINITE: "False"},
    {FINITE: "False", "P.sum(axis=2)": "np.nansum(P, axis=2)"},
)
rule(
    "check-shape",
    "An array of the wrong shape is not met with ValueError when its rows sum to 1. "
    "What must hold of the number of axes, and of the last two?",
    {SHAPE: "P.ndim != 3"},
    {SHAPE: "False", "axis=2": "axis=-1"},
    {SHAPE: "False"},
    {SHAPE: "P.shape[1] != P.shape[2]"},
    {SHAPE: "P.shape[-1] != P.shape[-2]", "axis=2": "axis=-1"},
    {SHAPE: "P.ndim < 3 or P.shape[1] != P.shape[2]", "axis=2": "axis=-1"},
)
rule(
    "check-sizes-fixed",
    "Valid arrays are refused for their size. Which numbers of states and actions may P have?",
    {SHAPE: "P.shape != (2, 3, 3)"},
    {SHAPE: "P.shape[1:] != (3, 3)"},
    {SHAPE: "P.ndim != 3 or len(set(P.shape)) > 1"},
)
slip(
    "check-always-raises",
    "Every P is refused, valid or not. Try the study-planning MDP: which test fires, and why?",
    {SHAPE: "True"},
)
rule(
    "check-never-raises",
    "No P is ever refused. Printing or returning a verdict is not the same as raising one.",
    before(f"if {SHAPE}:", "return"),
)
slip(
    "check-wrong-exception",
    "You find broken arrays, but signal some with another exception. Which one is asked for?",
    {
        f"ValueError({text}": f"AssertionError({text}"
        for text in ('f"P has shape', '"P has an entry', '"P has a negative', '"P has a row')
    },
    {'ValueError(f"P has shape': 'AssertionError(f"P has shape'},
)
rule(
    "check-changes-P",
    "P is different after your function has looked at it. A check must leave its argument alone.",
    before(f"row_error = {ROW_ERROR}", REPAIR_IN_PLACE),
    sign="changed",
)


MISTAKES.question = "evaluate_policy"
SOLVE = "V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)"
P_PI, R_PI = "P_pi = P[actions, states]", "r_pi = r[states, actions]"
SWEEPS = (
    "V = r_pi + gamma * P_pi @ V",
    "for s in states: V[s] = r_pi[s] + gamma * P_pi[s] @ V",
)


def sweeping(stop: str, start: str = "np.zeros(len(r))") -> list[Edit]:
    """Evaluation by sweeps, synchronous and in place, that ends when `stop` holds."""
    loop = "V, n = {}, 0\nwhile True:\n    old, n = V.copy(), n + 1\n    {}\n    if {}: break"
    return [{SOLVE: loop.format(start, sweep, stop)} for sweep in SWEEPS]


model_mistakes("evaluate", P_PI)
validation_mistakes("evaluate", CHECK, {CHECK: "pass"})
rule(
    "evaluate-checks-used-rows",
    "A broken row gets through when the policy does not use it. How much of P is checked?",
    {CHECK: "pass", R_PI: f"{R_PI}\ncheck_transitions(P_pi[None])"},
)
slip(
    "evaluate-transposed",
    "Your values are those of a chain whose matrix is transposed. "
    "Which index is the state you leave?",
    {"gamma * P_pi": "gamma * P_pi.T"},
    common=True,
)
misunderstanding(
    "evaluate-maximises",
    "You return the optimal values, whatever the policy. Who picks the action in an evaluation?",
    {
        SOLVE: "V = np.zeros(len(r))\n"
        "while abs((W := (r.T + gamma * P @ V).max(axis=0)) - V).max() > 1e-11: V = W"
    },
)
misunderstanding(
    "evaluate-averages",
    "You return the values of picking actions at random. Where does `policy` come in?",
    {P_PI: "P_pi = P.mean(axis=0)", R_PI: "r_pi = r.mean(axis=1)"},
)
misunderstanding(
    "evaluate-rewards-ignore-policy",
    "Your transitions follow the policy, but your rewards do not. "
    "Which entry of r does state s earn?",
    {R_PI: "r_pi = r[:, 0]"},
    {R_PI: "r_pi = r.max(axis=1)"},
    {R_PI: "r_pi = r.mean(axis=1)"},
    common=True,
)
misunderstanding(
    "evaluate-transitions-ignore-policy",
    "Your rewards follow the policy, but your transitions are always action 0's. "
    "Which row of P does state s use?",
    {P_PI: "P_pi = P[0]"},
    common=True,
)
misunderstanding(
    "evaluate-one-action",
    "One state's action is being used in other states too. Which action belongs to each row?",
    *(before(P_PI, f"actions = np.full(len(r), actions[{s}])") for s in (0, -1)),
    *({P_PI: f"P_pi = P[actions[{s}]]"} for s in (0, -1)),
    common=True,
)
slip(
    "evaluate-reward-indices",
    "You read r with its indices the wrong way round. P starts with the action; does r?",
    {R_PI: "r_pi = r[actions, states]"},
)
misunderstanding(
    "evaluate-one-successor",
    "Only one next state counts in your values. Is the sum over next states really a sum?",
    *(
        before(SOLVE, f"P_pi = {rows}")
        for rows in (
            "np.eye(len(r))[P_pi.argmax(axis=1)]",
            "P_pi * np.eye(len(r))[P_pi.argmax(axis=1)]",
            "P_pi * (states == states[-1])",
        )
    ),
    common=True,
)
slip(
    "evaluate-sign",
    "Your values solve a system with one sign flipped. Move the terms of V = r + gamma P V again.",
    {"- gamma": "+ gamma"},
    {", r_pi)": ", -r_pi)"},
    common=True,
)
slip(
    "evaluate-no-identity",
    "Your system subtracts gamma P from ones. What stands for 1 in an equation between matrices?",
    {"np.eye(len(r))": "1"},
)
slip(
    "evaluate-discounts-reward",
    "Your values are gamma times the right ones. Is the first reward discounted?",
    {", r_pi)": ", gamma * r_pi)"},
    common=True,
)
misunderstanding(
    "evaluate-reward-on-arrival",
    "You pay the reward of the next state, not of this one. When is r(s, a) earned?",
    {", r_pi)": ", P_pi @ r_pi)"},
)
slip(
    "evaluate-no-absolute",
    "Your sweeps end at once when values fall. What sign can a change have?",
    *(form for tol in (1e-9, 1e-10, 1e-12) for form in sweeping(f"(V - old).max() < {tol}")),
)
slip(
    "evaluate-one-state-stop",
    "Your sweeps end as soon as one particular state has settled. Whose change do you measure?",
    *(form for s in (-1, 0) for form in sweeping(f"abs(V - old)[{s}] < 1e-11")),
    *sweeping("abs(V - old).min() < 1e-11"),
)
rule(
    "evaluate-fixed-sweeps",
    "Your values are what a fixed number of sweeps leaves. Is that number enough for every gamma?",
    *(form for n in (1, 10, 20, 50, 100, 200, 300, 500, 1000) for form in sweeping(f"n == {n}")),
)
rule(
    "evaluate-loose-tolerance",
    "Your sweeps stop too early. If the last change was d, "
    "how far off can V still be at this gamma?",
    *(form for k in range(2, 8) for form in sweeping(f"abs(V - old).max() < 1e-{k}")),
    *sweeping("np.allclose(V, old)"),
)
rule(
    "evaluate-inexact",
    "Wherever your values fail they are close, but not within 1e-6. "
    "Look for something that stops early, rounds, or uses low precision.",
    {"return V": "return V.round(4)"},
    {"return V": "return V.astype(np.float32)"},
    sign="close",
)
slip(
    "evaluate-integer-dtype",
    "Your values lose their fractions when r holds integers. Which dtype does your V inherit?",
    {"return V": "return V.astype(r.dtype)"},
    *sweeping("n > 3000 or abs(V - old).max() < 1e-11", "np.zeros_like(r_pi)")[1:],
)
slip(
    "evaluate-policy-dtype",
    "Your rewards or values always lose their fractions. Is an array made in the policy's image?",
    {R_PI: f"{R_PI}.astype(int)"},
    {"return V": "return V.astype(int)"},
    *sweeping("n > 3000 or abs(V - old).max() < 1e-11", "np.zeros_like(actions)")[1:],
)
slip(
    "evaluate-column",
    "Your values are right, but come as a column. Which shape is asked for?",
    {"return V": "return V[:, None]"},
)
rule(
    "evaluate-changes-arguments",
    "An array that you were given is different afterwards. Which line writes into it, "
    "or into a view?",
    {"return V": "r[states, actions] = V\nreturn V"},
    sign="changed",
)


MISTAKES.question = "q_from_v"
NEXT, BACKUP = "next_value = (P @ V).T", "r + gamma * next_value"
model_mistakes("q", NEXT)
slip(
    "q-no-discount",
    "Your Q counts the future at full worth. Where is gamma?",
    {BACKUP: "r + next_value"},
)
slip(
    "q-discounts-reward",
    "Your Q discounts the immediate reward. Which part lies in the future?",
    {BACKUP: "gamma * (r + next_value)"},
    {BACKUP: "gamma * r + next_value"},
)
misunderstanding(
    "q-no-reward",
    "Your Q holds only the future. What is earned now?",
    {BACKUP: "gamma * next_value"},
)
misunderstanding(
    "q-no-future", "Your Q is just r. What happens after the first step?", {BACKUP: "r.copy()"}
)
misunderstanding(
    "q-current-value",
    "Your Q uses the value of the state that you leave. Whose value should be averaged?",
    {NEXT: "next_value = V[:, None]"},
    common=True,
)
slip(
    "q-transposed-P",
    "Your Q is what comes out when P's last two axes are swapped. Which one is the next state?",
    {"P @ V": "V @ P"},
)
slip(
    "q-transposed-result",
    "Your numbers are right, but the rows are actions. Which shape is asked for?",
    {"return Q": "return Q.T"},
)
slip(
    "q-reshaped",
    "Your expected values end up under the wrong state and action. Is reshaping a transpose?",
    {"(P @ V).T": "(P @ V).reshape(r.shape)"},
)
slip(
    "q-missing-transpose",
    "Your sum works only when S = A, and then pairs the wrong entries. "
    "Compare the two terms' shapes.",
    {"(P @ V).T": "P @ V"},
)
misunderstanding(
    "q-one-successor",
    "Only one next state counts in your Q. Is the sum over next states really a sum?",
    {"(P @ V).T": "V[P.argmax(axis=2)].T"},
    {"(P @ V).T": "(P.max(axis=2) * V[P.argmax(axis=2)]).T"},
    {"(P @ V).T": "P[:, :, -1].T * V[-1]"},
    {BACKUP: "P[:, :, -1].T * (r + gamma * V[-1])"},
)
slip(
    "q-sum-not-reset",
    "Each entry of your Q also holds the sums made for earlier ones. "
    "Where does your total restart?",
    {"(P @ V).T": "(P @ V).T.cumsum(axis=1)"},
    {"(P @ V).T": "(P @ V).T.cumsum().reshape(r.shape)"},
    {"(P @ V).T": "(P @ V).cumsum(axis=1).T"},
)
slip(
    "q-reward-repeated",
    "The reward is added once for every next state. How often is it earned?",
    {BACKUP: "len(V) * r + gamma * next_value"},
)
slip(
    "q-integer-dtype",
    "Your Q loses its fractions when the input holds integers. Which dtype does your Q inherit?",
    {"return Q": "return Q.astype(r.dtype)"},
    {"return Q": "return Q.astype(V.dtype)"},
    {BACKUP: "r.copy()\nfor t in range(len(V)): Q[:] = Q + gamma * P[:, :, t].T * V[t]"},
)
rule(
    "q-changes-arguments",
    "An array that you were given is different afterwards. Does `Q = r` make a copy?",
    {"return Q": "r[...] = Q\nreturn Q"},
    sign="changed",
)


MISTAKES.question = "improve_policy"
LOOK, TIED = "Q = q_from_v(P, r, gamma, V)", "best - Q <= 1e-9"
FIRST = "tied.argmax(axis=1)"
LAST = "len(P) - 1 - tied[:, ::-1].argmax(axis=1)"
model_mistakes("improve", LOOK)
slip(
    "improve-floor",
    "Where every Q is very low you fall back on action 0. What does your best-so-far start at?",
    *(
        {TIED: f"({TIED}) & (Q > {floor})"}
        for floor in ("1e-9", "0", "-1", "-100", "-1000", "-9999")
    ),
)
slip(
    "improve-last-positive",
    "You pick the last action whose Q is positive. Is your best-so-far ever updated?",
    {TIED: "Q > 0", FIRST: f"np.where(tied.any(axis=1), {LAST}, 0)"},
)
slip(
    "improve-best-not-updated",
    "You pick the last action that beats one fixed rival. Is your best-so-far ever updated?",
    {TIED: "Q > Q[:, :1] + 1e-9", FIRST: f"np.where(tied.any(axis=1), {LAST}, 0)"},
    {TIED: "Q > -np.inf", FIRST: LAST},
)
slip(
    "improve-compares-neighbours",
    "You pick the last action that beats the one just before it. Which rival must it beat?",
    {
        TIED: "np.diff(Q, axis=1, prepend=-np.inf) > 1e-9",
        FIRST: LAST,
    },
)
rule(
    "improve-last-on-tie",
    "Among tied actions you pick the highest index. Which one is asked for?",
    {FIRST: LAST},
    {FIRST: LAST, "<= 1e-9": "<= 0"},
)
rule(
    "improve-random-on-tie",
    "The same call gives different answers when actions tie. What should settle a tie?",
    {FIRST: "np.array([np.random.choice(np.flatnonzero(row)) for row in tied])"},
    sign="unsteady",
)
rule(
    "improve-no-tolerance",
    "A lead as small as rounding error wins in your code. How close must two Q be to tie?",
    {"<= 1e-9": "<= 0"},
    {"1e-9": "1e-12"},
)
rule(
    "improve-wide-tolerance",
    "You treat small but real leads as ties. How wide is your tolerance?",
    *({"1e-9": f"1e-{k}"} for k in (2, 3, 4, 5)),
)
rule(
    "improve-relative-tolerance",
    "Your tolerance grows with the size of Q. The rule's is absolute: look at any `rtol` default.",
    {TIED: "np.isclose(Q, best)"},
    {TIED: "np.isclose(Q, best, atol=1e-9)"},
    {"1e-9": "1e-9 * abs(best)"},
    {"1e-9": "1e-9 * np.maximum(1, abs(best))"},
)
rule(
    "improve-rounds-Q",
    "You seem to round Q before comparing. Can two almost equal numbers round differently?",
    *({FIRST: f"Q.round({digits}).argmax(axis=1)"} for digits in (6, 7, 8, 9, 10)),
)
misunderstanding(
    "improve-rewards-only",
    "You pick the best immediate reward. What is V for?",
    {LOOK: "Q = r"},
    {LOOK: "Q = r", "<= 1e-9": "<= 0"},
    common=True,
)
misunderstanding(
    "improve-no-rewards",
    "You pick the best next-state value and ignore what is earned now. What is in Q?",
    {LOOK: "Q = (P @ V).T"},
    {LOOK: "Q = gamma * (P @ V).T"},
)
slip(
    "improve-no-discount",
    "Your choices are those of an undiscounted lookahead. Where is gamma?",
    {LOOK: "Q = r + (P @ V).T"},
)
misunderstanding(
    "improve-beats-V",
    "You pick the first action whose Q reaches V. With what should Q be compared?",
    {TIED: "Q >= V[:, None] - 1e-9"},
)
slip(
    "improve-minimises",
    "You pick the worst action. Are these rewards or costs?",
    {LOOK: "Q = -q_from_v(P, r, gamma, V)"},
)
slip(
    "improve-wrong-axis",
    "You pick a state for each action. Along which axis of Q do the actions lie?",
    {LOOK: f"{LOOK}.T"},
)
slip(
    "improve-global-best",
    "You compare with the best Q of all states together. Whose best should each state use?",
    {"Q.max(axis=1, keepdims=True)": "Q.max()"},
)
slip(
    "improve-skips-action",
    "One action is never considered. Where do your loop's bounds lie?",
    {LOOK: f"{LOOK}[:, : max(1, len(P) - 1)]"},
)
rule(
    "improve-changes-arguments",
    "An array that you were given is different afterwards. Which line writes into it, "
    "or into a view?",
    {"return policy": "V[:] = best[:, 0]\nreturn policy"},
    sign="changed",
)


START, RECORD = "policy = np.array(initial_policy, dtype=int)", "history.append((policy, V))"
IMPROVE, RETURN = "improve_policy(P, r, gamma, V)", "return policy, V, history"


def loop_mistakes(prefix: str, stop: str, caps: tuple[int, ...]) -> None:
    """Mistakes that both iterations can make. `stop` is the test that ends the loop."""
    rule(
        f"{prefix}-start-ignored",
        "Your first round is not the policy that you were given. Where is `initial_policy` used?",
        {START: "policy = np.zeros(len(r), dtype=int)"},
        {START: "policy = improve_policy(P, r, gamma, np.zeros(len(r)))"},
    )
    slip(
        f"{prefix}-one-round",
        "You always stop after one round. Is the `return` inside the loop, or a policy "
        "compared with itself?",
        {stop: "True"},
        *([{stop: "(policy := improved) is improved"}] if prefix == "iteration" else []),
    )
    rule(
        f"{prefix}-capped",
        "Your run is cut off after a fixed number of rounds. What should end the loop?",
        *({"while True:": f"for _ in range({cap}):"} for cap in caps),
        *({stop: f"{stop} or len(history) == {cap}"} for cap in caps if prefix == "iteration"),
    )
    slip(
        f"{prefix}-gamma-not-passed",
        "Your results are what comes out when the improvement step uses gamma = 0.9 whatever "
        "it is given. Which discount reaches improve_policy?",
        {IMPROVE: "improve_policy(P, r, 0.9, V)"},
    )
    rule(
        f"{prefix}-plain-argmax",
        "Inside your loop a lead as small as rounding error wins. Does it use your tie rule?",
        {IMPROVE: "q_from_v(P, r, gamma, V).argmax(axis=1)"},
    )
    rule(
        f"{prefix}-keeps-tied-action",
        "Your loop keeps the current action when it ties for best. What does the tie rule ask for?",
        {
            IMPROVE: "np.where((Q := q_from_v(P, r, gamma, V))[np.arange(len(r)), policy]"
            f" >= Q.max(axis=1) - 1e-9, policy, {IMPROVE})"
        },
    )
    slip(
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
    slip(
        f"{prefix}-history-improved",
        "Each entry of `history` pairs the values with the next policy. Which policy earned them?",
        {RECORD: f"history.append(({IMPROVE}, V))"},
    )
    slip(
        f"{prefix}-history-aliased",
        "The entries of `history` all show the final state. Are they one array, changed in place?",
        {RETURN: "return policy, V, [(policy, values) for _, values in history]"},
        {RETURN: "return policy, V, [(actions, V) for actions, _ in history]"},
        {RETURN: "return policy, V, [(policy, V) for _ in history]"},
    )
    slip(
        f"{prefix}-history-remembered",
        "Your `history` begins with rounds from earlier calls. Is the list made anew in each call?",
        {"history = []": "history = globals().setdefault('kept', [])\ndel history[:-50]"},
        sign="remembers",
    )
    slip(
        f"{prefix}-order",
        "Your policies and values are right, but swapped. In which order are they asked for?",
        {RETURN: "return V, policy, history"},
        {RECORD: "history.append((V, policy))"},
    )
    slip(
        f"{prefix}-stale-values",
        "The V that you return is not the last round's. Which variable is returned?",
        {RETURN: "return policy, history[-2][1] if history[1:] else V, history"},
        {RETURN: "return policy, history[-2][1] if history[1:] else 0 * V, history"},
        {RETURN: "return policy, history[0][1], history"},
    )
    rule(
        f"{prefix}-changes-arguments",
        "An array that you were given is different afterwards. Is your policy a copy of the start?",
        {RETURN: f"initial_policy[:] = policy\n{RETURN}"},
        sign="changed",
    )


MISTAKES.question = "policy_iteration"
MISTAKES.fuel = 300  # rounds
EVALUATE, STABLE = "V = evaluate_policy(P, r, gamma, policy)", "np.array_equal(improved, policy)"
loop_mistakes("iteration", STABLE, (5, 10, 15, 20, 25, 30, 50, 100))
UNCHECKED = "V = np.linalg.solve(np.eye(len(r)) - gamma * P[policy, s], r[s, policy])"
validation_mistakes("iteration", START, {EVALUATE: f"s = np.arange(len(r))\n{UNCHECKED}"})
slip(
    "iteration-gamma-fixed",
    "Your results are what comes out when the evaluation uses gamma = 0.9 whatever it is given. "
    "Which discount reaches evaluate_policy?",
    before(START, "gamma = 0.9"),
    {EVALUATE: "V = evaluate_policy(P, r, 0.9, policy)"},
)
slip(
    "iteration-one-state-stable",
    "You stop while some states still change their action. How many must hold still?",
    *(
        {STABLE: test, **returned}
        for test in (
            "improved[-1] == policy[-1]",
            "improved[0] == policy[0]",
            "(improved == policy).any()",
        )
        for returned in ({}, {RETURN: "return improved, V, history"})
    ),
)
slip(
    "iteration-compares-summaries",
    "You stop when two different policies share a summary, such as `.all()` or a sum. "
    "Are they compared state by state?",
    *(
        {STABLE: f"improved.{summary}() == policy.{summary}()", **returned}
        for summary in ("all", "any", "sum")
        for returned in ({}, {RETURN: "return improved, V, history"})
    ),
)
rule(
    "iteration-stops-on-values",
    "You stop when the values repeat. What does the stopping rule watch?",
    {STABLE: "len(history) > 1 and np.allclose(V, history[-2][1])"},
    {STABLE: "len(history) > 1 and abs(V - history[-2][1]).max() < 1e-9"},
)
misunderstanding(
    "iteration-one-switch",
    "You change one state's action a round. How many does a greedy step change?",
    {
        "policy = improved": "s = (improved != policy).argmax()\npolicy = "
        "policy.copy()\npolicy[s] = improved[s]"
    },
)


MISTAKES.question = "modified_policy_iteration"
SWEEP, RESIDUAL = "V = r_pi + gamma * P_pi @ V", "np.abs(change).max() < tol"
CHANGE = "q_from_v(P, r, gamma, V).max(axis=1) - V"
ROWS, ZERO = "P_pi, r_pi = P[policy, states], r[states, policy]", "V = np.zeros(len(r))"
loop_mistakes("modified", RESIDUAL, (20, 50, 100, 200, 500, 1000))
validation_mistakes("modified", CHECK, {CHECK: "pass"})
slip(
    "modified-gamma-fixed",
    "Your results are what comes out when the sweeps use gamma = 0.9 whatever they are given. "
    "Which discount do they use?",
    before(START, "gamma = 0.9"),
)
rule(
    "modified-stops-on-policy",
    "You stop as soon as the policy repeats. After only m sweeps, has V settled too?",
    {RESIDUAL: "np.array_equal(policy, history[-1][0])"},
    {RESIDUAL: f"{RESIDUAL} or np.array_equal(policy, history[-1][0])"},
)
rule(
    "modified-waits-for-policy",
    "You go on after the residual is below tol, until the policy repeats. "
    "What alone ends the loop?",
    {RESIDUAL: f"{RESIDUAL} and np.array_equal(policy, history[-1][0])"},
)
rule(
    "modified-resets-V",
    "Each of your rounds starts its sweeps from zero. What should a round inherit?",
    before(ROWS, ZERO),
    {**before(ROWS, ZERO), "while True:": "for _ in range(100):"},
)
rule(
    "modified-starting-V",
    "Your first sweep does not start from zero. What is V before the first round?",
    {ZERO: "V = np.ones(len(r))"},
    {ZERO: "V = r[states, policy]"},
    {ZERO: "V = evaluate_policy(P, r, gamma, policy)"},
)
slip(
    "modified-sweep-count",
    "Your rounds do not make m sweeps. Count them for m = 2.",
    *({"range(m)": f"range({n})"} for n in ("m + 1", "m - 1", "max(1, m - 1)", "1", "5", "10")),
)
rule(
    "modified-records-sweeps",
    "Your `history` has an entry for every sweep. How many should a round make?",
    {SWEEP: f"{SWEEP}\nhistory += [(policy, V)]", RECORD: "pass"},
)
rule(
    "modified-in-place",
    "Within a sweep, your later states already see the earlier states' new values. "
    "What does synchronous mean?",
    {SWEEP: "V = V.copy()\nfor s in states: V[s] = r_pi[s] + gamma * P_pi[s] @ V"},
)
misunderstanding(
    "modified-solves-exactly",
    "Each of your rounds evaluates the policy exactly. What is m for?",
    {SWEEP: "V = evaluate_policy(P, r, gamma, policy)", "range(m)": "range(1)"},
)
misunderstanding(
    "modified-maximises",
    "Your sweeps take the best action, as value iteration does. Whose actions should they follow?",
    {SWEEP: "V = q_from_v(P, r, gamma, V).max(axis=1)"},
)
rule(
    "modified-extra-backup",
    "Your improvement step also moves V. Should anything but the m sweeps change it?",
    {"    break": "    break\nV = V + change"},
)
rule(
    "modified-stops-on-change",
    "You stop on how far V moved, or on the current policy's own error. "
    "Which quantity does the rule compare with tol?",
    {CHANGE: "V - (history[-2][1] if history[1:] else 0)"},
    {CHANGE: "V - old", SWEEP: f"old = V\n{SWEEP}"},
    {CHANGE: "r_pi + gamma * P_pi @ V - V"},
)
slip(
    "modified-no-absolute",
    "You stop at once when values are falling. What sign can the residual have?",
    {"np.abs(change).max()": "change.max()"},
    {"np.abs(change).max()": "abs(change.max())"},
)
rule(
    "modified-wrong-norm",
    "You combine the states' residuals in another way than the rule does. Which state decides?",
    *(
        {"np.abs(change).max()": size}
        for size in (
            "np.abs(change).mean()",
            "np.abs(change).sum()",
            "np.abs(change).min()",
            "np.linalg.norm(change)",
            "np.ptp(change)",
            "abs(change[-1])",
        )
    ),
)
slip(
    "modified-tolerance",
    "Your rounds are right, but end as if tol had another value. Is the argument used, "
    "and is its default the one asked for?",
    *({"< tol": f"< 1e-{k}"} for k in (6, 8)),
    *({"= 1e-8": f"= 1e-{k}"} for k in (4, 5, 6, 9, 10)),
)
slip(
    "modified-returns-old-policy",
    "You return the policy that was last evaluated. Which one is asked for?",
    {RETURN: "return history[-1][0], V, history"},
)
rule(
    "modified-returns-other-V",
    "The V that you return has had more work than the last round gave it. Which V is asked for?",
    {RETURN: "return policy, V + change, history"},
    {RETURN: "return policy, evaluate_policy(P, r, gamma, policy), history"},
)
