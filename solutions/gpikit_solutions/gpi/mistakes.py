"""Mistakes that several of this assignment's functions can make, as edits to each one's source."""

from collections.abc import Iterator

from gpikit.questions import Edit, Mistake, before, misunderstanding, rule, slip


def gamma_fixed(prefix: str, first_line: str) -> Iterator[Mistake]:
    yield slip(
        f"{prefix}-gamma-fixed",
        "Your results are what comes out when gamma is one number whatever you are given. "
        "Which discount does your code really use?",
        *(before(first_line, f"gamma = {gamma}") for gamma in (0.5, 0.9)),
    )


def lookahead_mistakes(prefix: str, first_line: str) -> Iterator[Mistake]:
    """Yield mistakes in the lookahead, made wherever the function looks ahead."""
    yield slip(
        f"{prefix}-discounts-reward",
        "Your lookahead discounts the immediate reward. Which part lies in the future?",
        before(first_line, "r = gamma * r"),
    )
    if prefix not in ("evaluate", "value"):  # each has an entry of its own
        yield slip(
            f"{prefix}-swaps-states",
            "Your lookahead uses P with its last two axes swapped. Which is the next state?",
            before(first_line, "P = P.transpose(0, 2, 1)"),
        )
    yield misunderstanding(
        f"{prefix}-current-value",
        "Your lookahead uses the value of the state that you leave. Whose should be averaged?",
        before(first_line, "P = 0 * P + np.eye(len(r))"),
    )
    yield misunderstanding(
        f"{prefix}-one-successor",
        "Only one next state counts in your lookahead. Is the sum over next states really a sum?",
        before(first_line, "P = np.eye(len(r))[P.argmax(axis=2)]"),
        before(first_line, "P = P * (np.arange(len(r)) == len(r) - 1)"),
    )


def copy_mistakes(prefix: str, uncopied: Edit, same_dtype: Edit) -> Iterator[Mistake]:
    yield slip(
        f"{prefix}-changes-arguments",
        "An array that you were given is different afterwards. Do you write into a copy?",
        uncopied,
        sign="changed",
    )
    yield slip(
        f"{prefix}-integer-dtype",
        "Your result loses its fractions when the input holds integers. Which dtype has your copy?",
        same_dtype,
    )


def sweep_mistakes(prefix: str, first_line: str, in_place: Edit, count: str) -> Iterator[Mistake]:
    """Yield mistakes that both methods that sweep until V settles can make."""
    yield from gamma_fixed(prefix, first_line)
    yield from lookahead_mistakes(prefix, first_line)
    yield rule(
        f"{prefix}-relative-stop",
        "Your stopping test grows with the size of V. The rule's is absolute: "
        "look at any `rtol` default.",
        *(
            {"np.abs(new - V).max()": f"0 if np.allclose({pair}{atol}) else np.inf"}
            for pair in ("new, V", "V, new")
            for atol in (", atol=tol", "")
        ),
    )
    yield rule(
        f"{prefix}-starting-V",
        "Your first sweep does not start from zero. What is V before it?",
        *({"np.zeros(len(r))": start} for start in ("np.ones(len(r))", "r.max(axis=1) + 0.0")),
    )
    yield slip(
        f"{prefix}-integer-dtype",
        "Your values lose their fractions when r holds integers. Which dtype does your V inherit?",
        before("change = np.abs(new - V).max()", "new = new.astype(r.dtype)"),
    )
    yield slip(
        f"{prefix}-no-absolute",
        "You stop at once when values are falling. What sign can a change have?",
        {"np.abs(new - V)": "(new - V)"},
        {"np.abs(new - V).max()": "abs((new - V).max())"},
    )
    yield rule(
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
    yield rule(
        f"{prefix}-in-place",
        "Within a sweep, your later states already see the earlier states' new values. "
        "What does synchronous mean?",
        in_place,
    )
    yield rule(
        f"{prefix}-plain-argmax",
        "A lead as small as rounding error wins in your policy. Is your tie rule used?",
        {"greedy_policy(r + gamma * (P @ V).T)": "(r + gamma * (P @ V).T).argmax(axis=1)"},
    )
    yield slip(
        f"{prefix}-count-off",
        "Only your count of sweeps is off, by one. Does the last sweep count, and only once?",
        *({count: count.replace("sweeps", f"sweeps {sign} 1")} for sign in "+-"),
    )
    yield slip(
        f"{prefix}-tolerance",
        "Your run ends as if tol had another value. Is the argument used, "
        "and is its default right?",
        before(first_line, "tol = 1e-7"),
        *({"= 1e-7": f"= 1e-{k}"} for k in (6, 8)),
    )


def update_mistakes(prefix: str, future: str) -> Iterator[Mistake]:
    """Yield mistakes that SARSA and Q-learning can both make."""
    copy, move = "Q = np.array(Q, dtype=float)", "+= alpha * (target - Q[s, a])"
    yield from gamma_fixed(prefix, copy)
    yield from copy_mistakes(
        prefix, {copy: "Q = np.asarray(Q, dtype=float)"}, {copy: "Q = Q.copy()"}
    )
    yield slip(
        f"{prefix}-no-discount",
        "Your target counts the future at full worth. Where is gamma?",
        {"gamma * Q": "Q"},
    )
    yield slip(
        f"{prefix}-discounts-reward",
        "Your target discounts the reward. Which part lies in the future?",
        {"reward + gamma": "gamma * reward + gamma"},
    )
    yield slip(
        f"{prefix}-step",
        "Your target is right, but your step is not. What must happen when Q already equals it?",
        {move: "+= alpha * target"},
        {move: "= alpha * (target - Q[s, a])"},
        {move: "-= alpha * (target - Q[s, a])"},
        {move: "+= alpha * target - Q[s, a]"},
    )
    yield slip(
        f"{prefix}-two-steps",
        "Your update goes wrong where the state stays the same. Is an entry read after it changed?",
        {
            **before(f"target = reward + gamma * {future}", "Q[s, a] *= 1 - alpha"),
            move: "+= alpha * target",
        },
    )
    yield slip(
        f"{prefix}-alpha",
        "You move by another fraction than alpha. What should alpha = 0 do?",
        {move: "= target"},
        {move: "+= (1 - alpha) * (target - Q[s, a])"},
    )
    yield slip(
        f"{prefix}-current-state",
        "Your target looks at the state that you left. Whose future is it?",
        {future: future.replace("s_next", "s")},
    )
    yield slip(
        f"{prefix}-returns-entry",
        "You return the one new number. What is asked for?",
        {"return Q": "return Q[s, a]"},
    )
