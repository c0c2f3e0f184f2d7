"""Known mistakes in the gpi functions. To add one, add an entry here."""

from ..catalogue import FUEL, Edit, Mistakes, before

MISTAKES = Mistakes()
slip, rule, misunderstanding = MISTAKES.slip, MISTAKES.rule, MISTAKES.misunderstanding


def gamma_fixed(prefix: str, first_line: str) -> None:
    slip(
        f"{prefix}-gamma-fixed",
        "Your results are what comes out when gamma is one number whatever you are given. "
        "Which discount does your code really use?",
        *(before(first_line, f"gamma = {gamma}") for gamma in (0.5, 0.9)),
    )


def lookahead_mistakes(prefix: str, first_line: str) -> None:
    """Mistakes in the lookahead, made wherever the function looks ahead."""
    slip(
        f"{prefix}-discounts-reward",
        "Your lookahead discounts the immediate reward. Which part lies in the future?",
        before(first_line, "r = gamma * r"),
    )
    if prefix not in ("evaluate", "value"):  # each has an entry of its own
        slip(
            f"{prefix}-swaps-states",
            "Your lookahead uses P with its last two axes swapped. Which is the next state?",
            before(first_line, "P = P.transpose(0, 2, 1)"),
        )
    misunderstanding(
        f"{prefix}-current-value",
        "Your lookahead uses the value of the state that you leave. Whose should be averaged?",
        before(first_line, "P = 0 * P + np.eye(len(r))"),
    )
    misunderstanding(
        f"{prefix}-one-successor",
        "Only one next state counts in your lookahead. Is the sum over next states really a sum?",
        before(first_line, "P = np.eye(len(r))[P.argmax(axis=2)]"),
        before(first_line, "P = P * (np.arange(len(r)) == len(r) - 1)"),
    )


def copy_mistakes(prefix: str, uncopied: Edit, same_dtype: Edit) -> None:
    rule(
        f"{prefix}-changes-arguments",
        "An array that you were given is different afterwards. Do you write into a copy?",
        uncopied,
        sign="changed",
    )
    slip(
        f"{prefix}-integer-dtype",
        "Your result loses its fractions when the input holds integers. Which dtype has your copy?",
        same_dtype,
    )


MISTAKES.question = "greedy_policy"
FIRST, NEAR = "near_best.argmax(axis=1)", "Q >= Q.max(axis=1, keepdims=True) - 1e-9"
LAST = "Q.shape[1] - 1 - near_best[:, ::-1].argmax(axis=1)"
rule(
    "greedy-no-tolerance",
    "A lead as small as rounding error wins in your code. How close must two Q be to tie?",
    {" - 1e-9": ""},
    {"1e-9": "1e-12"},
)
rule(
    "greedy-last-on-tie",
    "Among tied actions you pick the highest index. Which one is asked for?",
    {FIRST: LAST},
    {FIRST: LAST, " - 1e-9": ""},
)
rule(
    "greedy-random-on-tie",
    "The same call gives different answers when actions tie. What should settle a tie?",
    {FIRST: "np.array([np.random.choice(np.flatnonzero(row)) for row in near_best])"},
    sign="unsteady",
)
rule(
    "greedy-relative-tolerance",
    "Your tolerance grows with the size of Q. The rule's is absolute: look at any `rtol` default.",
    {NEAR: "np.isclose(Q, Q.max(axis=1, keepdims=True))"},
    {NEAR: "np.isclose(Q, Q.max(axis=1, keepdims=True), atol=1e-9)"},
    {"- 1e-9": "- 1e-9 * abs(Q).max(axis=1, keepdims=True)"},
)
rule(
    "greedy-rounds-Q",
    "You seem to round Q before comparing. Can two almost equal numbers round differently?",
    *({FIRST: f"Q.round({digits}).argmax(axis=1)"} for digits in range(6, 11)),
)
slip(
    "greedy-wrong-axis",
    "You pick a state for each action. Along which axis of Q do the actions lie?",
    {NEAR: "Q.T >= Q.max(axis=0)[:, None] - 1e-9"},
)
slip(
    "greedy-floor",
    "Where every Q is negative you fall back on action 0. What does your best-so-far start at?",
    *({NEAR: f"({NEAR}) & (Q > {floor})"} for floor in (0, 1e-9, -1)),
)
rule(
    "greedy-wide-tolerance",
    "You treat small but real leads as ties. How wide is your tolerance?",
    *({"1e-9": f"1e-{k}"} for k in (2, 5)),
)
slip(
    "greedy-minimises",
    "You pick the worst action. Are these rewards or costs?",
    before(f"near_best = {NEAR}", "Q = -Q"),
)
slip(
    "greedy-global-best",
    "You compare with the best Q of all states together. Whose best should each state use?",
    {"Q.max(axis=1, keepdims=True)": "Q.max()"},
)
slip(
    "greedy-skips-action",
    "One action is never considered. Where do your loop's bounds lie?",
    before(f"near_best = {NEAR}", "Q = Q[:, : max(1, Q.shape[1] - 1)]"),
)


MISTAKES.question = "evaluate_random_policy"
MIXED_P, MIXED_R = 'P_pi = np.einsum("sa,ast->st", pi, P)', "(pi * r).sum(axis=1)"
gamma_fixed("evaluate", MIXED_P)
lookahead_mistakes("evaluate", MIXED_P)
slip(
    "evaluate-sign",
    "Your values solve a system with one sign flipped. Move the terms of V = r + gamma P V again.",
    {"- gamma": "+ gamma"},
)
misunderstanding(
    "evaluate-likeliest-action",
    "You evaluate the policy that always takes the likeliest action. What of the others?",
    before(MIXED_P, "pi = np.eye(len(P))[pi.argmax(axis=1)]"),
)
misunderstanding(
    "evaluate-unweighted-rewards",
    "Your transitions follow the policy's chances, but your rewards do not. How are they averaged?",
    {MIXED_R: "r.mean(axis=1)"},
    {MIXED_R: "r.sum(axis=1)"},
    {MIXED_R: "(pi * r).mean(axis=1)"},
)
misunderstanding(
    "evaluate-unweighted-transitions",
    "Your rewards follow the policy's chances, but your transitions do not. "
    "Whose chances weight a row?",
    {MIXED_P: "P_pi = P.mean(axis=0)"},
    {'"sa,': '"ta,'},
)
slip(
    "evaluate-transposed",
    "Your values are those of a chain whose matrix is transposed. Which state do you leave?",
    {"->st": "->ts"},
)
slip(
    "evaluate-integer-dtype",
    "Your averages lose their fractions when P or r holds integers. Which dtype do they inherit?",
    {MIXED_P: f"{MIXED_P}.astype(P.dtype)"},
    {MIXED_R: f"{MIXED_R}.astype(r.dtype)"},
)
rule(
    "evaluate-inexact",
    "Wherever your values fail they are close, but not within 1e-6. Does something stop early?",
    {"return V": "return V * (1 - gamma**1000)"},
    sign="close",
)


MISTAKES.question = "advantages"
BASELINE = "Q - V[:, None]"
misunderstanding(
    "advantage-no-baseline",
    "You return Q itself. An advantage is a gain over what?",
    {BASELINE: "Q"},
)
misunderstanding(
    "advantage-wrong-baseline",
    "You compare Q with its largest or its plain mean. What does the policy itself get in a state?",
    {BASELINE: "Q - Q.max(axis=1, keepdims=True)"},
    {BASELINE: "Q - Q.mean(axis=1, keepdims=True)"},
)
slip(
    "advantage-sign",
    "Your advantages have the wrong sign. Is a good action above zero, or below?",
    {BASELINE: "V[:, None] - Q"},
)
slip(
    "advantage-broadcast",
    "V is being subtracted along the actions. Which axis of Q are the states?",
    {BASELINE: "Q - V"},
)
slip(
    "advantage-integer-dtype",
    "Your result loses its fractions when r holds integers. Which dtype does your table inherit?",
    {BASELINE: f"({BASELINE}).astype(r.dtype)"},
    {BASELINE: "Q.astype(r.dtype) - V[:, None]"},
)
slip(
    "advantage-no-discount",
    "Your Q counts the future at full worth. Where is gamma?",
    {"r + gamma * ": "r + "},
)
lookahead_mistakes("advantage", "Q = r + gamma * (P @ V).T")


def sweep_mistakes(prefix: str, first_line: str, in_place: Edit, count: str) -> None:
    """Mistakes that both methods that sweep until V settles can make."""
    gamma_fixed(prefix, first_line)
    lookahead_mistakes(prefix, first_line)
    rule(
        f"{prefix}-relative-stop",
        "Your stopping test grows with the size of V. The rule's is absolute: "
        "look at any `rtol` default.",
        *(
            {"np.abs(new - V).max()": f"0 if np.allclose({pair}{atol}) else np.inf"}
            for pair in ("new, V", "V, new")
            for atol in (", atol=tol", "")
        ),
    )
    rule(
        f"{prefix}-starting-V",
        "Your first sweep does not start from zero. What is V before it?",
        *({"np.zeros(len(r))": start} for start in ("np.ones(len(r))", "r.max(axis=1) + 0.0")),
    )
    slip(
        f"{prefix}-integer-dtype",
        "Your values lose their fractions when r holds integers. Which dtype does your V inherit?",
        before("change = np.abs(new - V).max()", "new = new.astype(r.dtype)"),
    )
    slip(
        f"{prefix}-no-absolute",
        "You stop at once when values are falling. What sign can a change have?",
        {"np.abs(new - V)": "(new - V)"},
        {"np.abs(new - V).max()": "abs((new - V).max())"},
    )
    rule(
        f"{prefix}-wrong-norm",
        "You combine the states' changes in another way than the rule does. Which state decides?",
        *(
            {"np.abs(new - V).max()": size}
            for size in (
                "abs(new - V).sum()",
                "abs(new - V).mean()",
                "np.linalg.norm(new - V)",
                "abs(new - V)[-1]",
                "abs(new - V).min()",
            )
        ),
    )
    rule(
        f"{prefix}-in-place",
        "Within a sweep, your later states already see the earlier states' new values. "
        "What does synchronous mean?",
        in_place,
    )
    rule(
        f"{prefix}-plain-argmax",
        "A lead as small as rounding error wins in your policy. Is your tie rule used?",
        {"greedy_policy(r + gamma * (P @ V).T)": "(r + gamma * (P @ V).T).argmax(axis=1)"},
    )
    slip(
        f"{prefix}-count-off",
        "Only your count of sweeps is off, by one. Does the last sweep count, and only once?",
        *({count: count.replace("sweeps", f"sweeps {sign} 1")} for sign in "+-"),
    )
    slip(
        f"{prefix}-tolerance",
        "Your run ends as if tol had another value. Is the argument used, "
        "and is its default right?",
        before(first_line, "tol = 1e-7"),
        *({"= 1e-7": f"= 1e-{k}"} for k in (6, 8)),
    )


MISTAKES.question = "value_iteration"
MISTAKES.fuel = 1500
OPTIMAL = "new = (r + gamma * (P @ V).T).max(axis=1)"
sweep_mistakes(
    "value",
    "V, sweeps = np.zeros(len(r)), 0",
    {
        OPTIMAL: "new = V.copy()\n"
        "for s in range(len(r)): new[s] = (r[s] + gamma * P[:, s] @ new).max()"
    },
    "), V, sweeps",
)
misunderstanding(
    "value-averages",
    "Your sweeps average over actions. Which action should a backup use?",
    {".max(axis=1)": ".mean(axis=1)"},
)
slip(
    "value-floor",
    "Where every Q is negative your values stay too high. What does your best-so-far start at?",
    *({".max(axis=1)": f".max(axis=1, initial={floor})"} for floor in (0, -1)),
)
rule(
    "value-capped",
    "Your run is cut off after a fixed number of sweeps. What should end the loop?",
    *({"change < tol": f"change < tol or sweeps == {cap}"} for cap in (50, 100, 200, 500, 1000)),
)
slip(
    "value-transposed",
    "Your sweeps use P with its last two axes swapped. Which is the next state?",
    {OPTIMAL: OPTIMAL.replace("P @ V", "V @ P")},
    before("V, sweeps = np.zeros(len(r)), 0", "P = P.transpose(0, 2, 1)"),
    common=True,
)
slip(
    "value-stale",
    "You return the values from before the last sweep. Is V updated before the loop ends?",
    {"V, sweeps = new,": "V, sweeps = V if change < tol else new,"},
)
slip(
    "value-stale-policy",
    "Your policy is greedy for the values before the last sweep. For which is it asked?",
    {"V, sweeps = new,": "old, V, sweeps = V, new,", "(P @ V).T), V": "(P @ old).T), V"},
)
misunderstanding(
    "value-policy-from-rewards",
    "Your values are right, but your policy takes the best immediate reward. What is V for?",
    {"greedy_policy(r + gamma * (P @ V).T)": "greedy_policy(r)"},
    common=True,
)


MISTAKES.question = "generalized_policy_iteration"
STOP, FOLLOW = (
    "switched == 0 and change < tol",
    "new = r[states, policy] + gamma * P[policy, states] @ V",
)
sweep_mistakes(
    "gpi",
    "states = np.arange(len(r))",
    {
        FOLLOW: "new = V.copy()\n"
        "for s in states: new[s] = r[s, policy[s]] + gamma * P[policy[s], s] @ new"
    },
    "V, total_sweeps,",
)
rule(
    "gpi-stops-on-policy",
    "You stop as soon as the policy holds. After so few sweeps, has V settled too?",
    {STOP: "switched == 0"},
)
rule(
    "gpi-stops-on-values",
    "You stop as soon as V has settled. Settled for which policy?",
    {STOP: "change < tol"},
)
rule(
    "gpi-no-early-end",
    "Your rounds always make all of their sweeps. When may a round end early?",
    {"    break": "    pass"},
)
rule(
    "gpi-counts-rounds",
    "You count the rounds in which the policy changed. What is one change of action?",
    {"int(switched)": "int(switched > 0)"},
)
rule(
    "gpi-counts-net-changes",
    "You count the states that end on another action than they began. Can a state change twice?",
    {"total_sweeps, action_changes": "total_sweeps, np.count_nonzero(policy)"},
)
rule(
    "gpi-change-of-round",
    "You stop on how far V moved in a whole round. Whose change does the rule look at?",
    {
        **before("for _ in range(sweeps):", "old = V"),
        STOP: "switched == 0 and abs(V - old).max() < tol",
    },
)
misunderstanding(
    "gpi-maximises",
    "Your sweeps take the best action. Whose actions should they follow?",
    {FOLLOW: OPTIMAL},
)
slip(
    "gpi-sweep-count",
    "Your rounds do not make up to `sweeps` sweeps. Count them for 3.",
    {"range(sweeps)": "range(sweeps + 1)"},
    {"range(sweeps)": "range(1)"},
)
slip(
    "gpi-order",
    "Your two counts are right, but swapped. In which order are they asked for?",
    {"total_sweeps, action_changes": "action_changes, total_sweeps"},
)


MISTAKES.question = "asynchronous_value_iteration"
MISTAKES.fuel = FUEL
COPY = "V = np.array(V, dtype=float)"
gamma_fixed("async", COPY)
lookahead_mistakes("async", COPY)
slip(
    "async-floor",
    "Where every Q is negative your values stay too high. What does your best-so-far start at?",
    *({".max()": f".max(initial={floor})"} for floor in (0, -1)),
)
slip(
    "async-no-discount",
    "Your backups count the future at full worth. Where is gamma?",
    {"gamma * P": "P"},
)
misunderstanding(
    "async-not-a-maximum",
    "Your backups do not take the best action's value. Which number should V(s) become?",
    *({".max()": f".{other}()"} for other in ("mean", "sum", "min", "argmax")),
)
copy_mistakes("async", {COPY: "V = np.asarray(V, dtype=float)"}, {COPY: "V = V.copy()"})
rule(
    "async-synchronous",
    "Your backups all read the V that you were given. What should a later backup see?",
    {COPY: "V, old = np.array(V, dtype=float), V", "@ V": "@ old"},
)
rule(
    "async-order-ignored",
    "You do not follow `order` as it is given. May it skip states, repeat them, or go backwards?",
    *(
        {"in order": f"in {states}"}
        for states in (
            "range(len(V))",
            "sorted(order)",
            "sorted(set(order))",
            "dict.fromkeys(order)",
        )
    ),
)
rule(
    "async-starts-at-zero",
    "Your backups start from zero. Where is the V that you were given?",
    {COPY: "V = np.zeros(len(V))"},
)


MISTAKES.question = "epsilon_greedy"
SHARE, REST = "epsilon / A", "+= 1 - epsilon"
misunderstanding(
    "epsilon-wrong-share",
    "You spread epsilon over the other actions alone. "
    "Can a random draw pick the greedy action too?",
    {SHARE: "epsilon / max(1, A - 1)", REST: "= 1 - epsilon"},
    {SHARE: "epsilon / max(1, A - 1)", REST: "= 1 - epsilon if A > 1 else 1"},
    {SHARE: "epsilon / (A - 1)", REST: "= 1 - epsilon"},
)
slip(
    "epsilon-not-a-distribution",
    "Your rows do not sum to 1. Add up each action's chance from exploring and from exploiting.",
    {REST: "= 1 - epsilon"},
    {SHARE: "float(epsilon)"},
    {SHARE: "float(epsilon)", REST: "= 1 - epsilon"},
    {SHARE: "epsilon / S"},
)
slip(
    "epsilon-reversed",
    "You explore with chance 1 - epsilon. Which policy does epsilon = 0 give?",
    before("S, A = Q.shape", "epsilon = 1 - epsilon"),
)
rule(
    "epsilon-plain-argmax",
    "A lead as small as rounding error wins here. Is your tie rule used?",
    {"greedy_policy(Q)": "Q.argmax(axis=1)"},
)
rule(
    "epsilon-shares-ties",
    "You share the greedy part among tied actions. To which one does the rule give it?",
    *(
        {
            f"pi[np.arange(S), best] {REST}": f"tied = Q >= Q.max(axis=1)[:, "
            f"None] - {tol}\npi += (1 - epsilon) * tied / tied.sum(axis=1)[:, None]"
        }
        for tol in (0, 1e-9)
    ),
)


def update_mistakes(prefix: str, future: str) -> None:
    """Mistakes that SARSA and Q-learning can both make."""
    copy, move = "Q = np.array(Q, dtype=float)", "+= alpha * (target - Q[s, a])"
    gamma_fixed(prefix, copy)
    copy_mistakes(prefix, {copy: "Q = np.asarray(Q, dtype=float)"}, {copy: "Q = Q.copy()"})
    slip(
        f"{prefix}-no-discount",
        "Your target counts the future at full worth. Where is gamma?",
        {"gamma * Q": "Q"},
    )
    slip(
        f"{prefix}-discounts-reward",
        "Your target discounts the reward. Which part lies in the future?",
        {"reward + gamma": "gamma * reward + gamma"},
    )
    slip(
        f"{prefix}-step",
        "Your target is right, but your step is not. What must happen when Q already equals it?",
        {move: "+= alpha * target"},
        {move: "= alpha * (target - Q[s, a])"},
        {move: "-= alpha * (target - Q[s, a])"},
        {move: "+= alpha * target - Q[s, a]"},
    )
    slip(
        f"{prefix}-two-steps",
        "Your update goes wrong where the state stays the same. Is an entry read after it changed?",
        {
            **before(f"target = reward + gamma * {future}", "Q[s, a] *= 1 - alpha"),
            move: "+= alpha * target",
        },
    )
    slip(
        f"{prefix}-alpha",
        "You move by another fraction than alpha. What should alpha = 0 do?",
        {move: "= target"},
        {move: "+= (1 - alpha) * (target - Q[s, a])"},
    )
    slip(
        f"{prefix}-current-state",
        "Your target looks at the state that you left. Whose future is it?",
        {future: future.replace("s_next", "s")},
    )
    slip(
        f"{prefix}-returns-entry",
        "You return the one new number. What is asked for?",
        {"return Q": "return Q[s, a]"},
    )


MISTAKES.question = "sarsa_update"
TAKEN, BEST = "Q[s_next, a_next]", "Q[s_next].max()"
update_mistakes("sarsa", TAKEN)
misunderstanding(
    "sarsa-is-q-learning",
    "This is Q-learning's update. Which next action does SARSA learn from?",
    {TAKEN: BEST},
)
slip(
    "sarsa-same-action",
    "Your target repeats the action just taken. What is a_next for?",
    {TAKEN: "Q[s_next, a]"},
)

MISTAKES.question = "q_learning_update"
update_mistakes("q-learning", BEST)
misunderstanding(
    "q-learning-is-sarsa",
    "Your target follows an action that was taken, as SARSA's does. "
    "Which next action does Q-learning assume?",
    {BEST: "Q[s_next, a]"},
)
slip(
    "q-learning-floor",
    "Where every Q is negative your target is too high. What does your best-so-far start at?",
    {BEST: f"max(0, {BEST})"},
)
misunderstanding(
    "q-learning-wrong-maximum",
    "Your target is not the next state's best value. Over what is the maximum, and is it a value?",
    *(
        {BEST: best}
        for best in (
            "Q.max()",
            "Q[:, a].max()",
            "Q[s_next].argmax()",
            "Q[s_next].mean()",
        )
    ),
)


MISTAKES.question = "actor_critic_update"
COPIES = "theta, V = np.array(theta, dtype=float), np.array(V, dtype=float)"
GRADIENT, CRITIC = "np.eye(len(pi))[a] - pi", "V[s] += alpha * delta"
gamma_fixed("actor", COPIES)
copy_mistakes(
    "actor",
    {COPIES: COPIES.replace("array", "asarray")},
    {COPIES: "theta, V = theta.astype(float), V.copy()"},
)
misunderstanding(
    "actor-no-baseline",
    "Only the chosen action's preference moves. "
    "Differentiate the log of the softmax's denominator too.",
    {GRADIENT: "np.eye(len(pi))[a]"},
    {GRADIENT: "np.eye(len(pi))[a] * (1 - pi)"},
)
misunderstanding(
    "actor-gradient-of-pi",
    "Your step is scaled by the action's chance. Is it the gradient of pi, or of log pi?",
    {GRADIENT: f"pi[a] * ({GRADIENT})"},
)
slip(
    "actor-descends",
    "A good surprise makes your action less likely. Should the actor go up, or down?",
    {"theta[s] +=": "theta[s] -="},
)
misunderstanding(
    "actor-no-critic-baseline",
    "Your actor follows the whole target. What should it be compared with?",
    {"beta * delta": "beta * (delta + V[s] - alpha * delta)"},
)
rule(
    "actor-late-delta",
    "Your actor's TD error uses the critic after its step. Which V do both steps share?",
    {CRITIC: f"{CRITIC}\ndelta = reward + gamma * V[s_next] - V[s]"},
)
slip(
    "actor-step-sizes",
    "Your two step sizes are mixed up. Which belongs to the critic?",
    before(COPIES, "alpha, beta = beta, alpha"),
    before(COPIES, "beta = alpha"),
)
rule(
    "actor-overflow",
    "Your softmax overflows for large preferences. What can be subtracted from all of them?",
    {" - theta[s].max()": ""},
)
rule(
    "actor-softmax-extremes",
    "Your softmax goes wrong only for extreme preferences. Which shift suits one state's own row?",
    {"theta[s].max())": "theta.max())"},
    {"theta[s] - theta[s].max()": "theta[s].clip(-500, 500)"},
)
misunderstanding(
    "actor-global-softmax",
    "Your softmax runs over all states together. Which row holds this state's chances?",
    {"theta[s].max())": "theta.max())", "weights.sum()": "np.exp(theta - theta.max()).sum()"},
)
slip(
    "actor-td-error",
    "Both of your steps follow another TD error than the rule's. Compare its three terms.",
    {"gamma * V[s_next]": "V[s_next]"},
    {"gamma * V[s_next] - V[s]": "gamma * V[s] - V[s_next]"},
    {"gamma * V[s_next] - V[s]": "gamma * (V[s_next] - V[s])"},
    {" - V[s]": ""},
)
slip(
    "actor-order",
    "Your results are right, but swapped. In which order are they asked for?",
    {"return theta, V": "return V, theta"},
)


MISTAKES.question = "q_learning"
BEGIN, MOVE_ON = "table, s = np.zeros(r.shape), 0", "s = s_next"
gamma_fixed("loop", BEGIN)
slip(
    "loop-stays",
    "Your learner never leaves state 0. Where does its next step begin?",
    {MOVE_ON: "pass"},
)
slip(
    "loop-draws-swapped",
    "Your two random numbers have changed roles. Which picks the action?",
    {"u, v": "v, u"},
)
rule(
    "loop-one-draw",
    "One random number picks both your action and your next state. Are those independent?",
    {"> v": "> u"},
)
slip(
    "loop-rates-swapped",
    "Two of your rates have changed places. In which order does each function take them?",
    {"alpha, gamma))": "gamma, alpha))"},
    before(BEGIN, "alpha, epsilon = epsilon, alpha"),
)
slip(
    "loop-reward-on-arrival",
    "You earn the reward of the next state. When is r(s, a) earned?",
    {"r[s, a]": "r[s_next, a]"},
)
slip(
    "loop-integer-dtype",
    "Your table loses its fractions when r holds integers. Which dtype does it keep?",
    {"gamma))": "gamma), r.dtype)"},
)
misunderstanding(
    "loop-fixed-policy",
    "You act by the first table throughout. Where does the improvement come in?",
    {"epsilon_greedy(table,": "epsilon_greedy(0 * table,"},
)
misunderstanding(
    "loop-never-explores",
    "You always take the greedy action. What is epsilon for?",
    {"table, epsilon)": "table, 0.0)"},
)
misunderstanding(
    "loop-likeliest-state",
    "You always move to the likeliest next state. What is the second random number for?",
    {"np.cumsum(P[a, s]) > v": "P[a, s]"},
)
