"""Plain data as the Python source that makes it."""

import json
import math
from typing import Any

import numpy as np

WIDTH = 90


def literal(value: Any) -> str:
    """Return an expression for this value, in a notebook that has imported NumPy."""
    if isinstance(value, np.ndarray):
        return _array(value)
    if isinstance(value, dict):
        pairs = [f"{literal(key)}: {literal(part)}" for key, part in value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        if len(value) == 1:
            return f"({literal(value[0])},)"
        return f"({', '.join(map(literal, value))})"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)  # for its double quotes
    return repr(value)


def _array(array: np.ndarray) -> str:
    if not array.size:
        return f"np.zeros({array.shape}, dtype=np.{array.dtype.name})"
    if array.ndim == 3:
        return f"np.array({_stacked(array)})"
    return f"np.array({literal(array.tolist())})"


def _stacked(array: np.ndarray) -> str:
    """Return a stack of matrices with a line for each, or for each row if that would be long."""
    lines = []
    for matrix in array.tolist():
        text = literal(matrix)
        if len(text) >= WIDTH:
            text = text.replace("], ", "],\n     ")
        lines.append(f"    {text},\n")
    return "[\n" + "".join(lines) + "]"
