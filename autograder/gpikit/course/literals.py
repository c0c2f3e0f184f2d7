"""Plain data as the Python source that makes it."""

import json
import math
from typing import Any

import numpy as np

WIDTH = 90


def literal(value: Any) -> str:
    """Return an expression for this value, in a notebook that has imported NumPy."""
    if isinstance(value, np.ndarray):
        if not value.size:
            return f"np.zeros({value.shape}, dtype=np.{value.dtype.name})"
        return f"np.array({_stacked(value) if value.ndim == 3 else literal(value.tolist())})"
    if isinstance(value, dict):
        entries = [f"{literal(key)}: {literal(part)}" for key, part in value.items()]
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _stacked(array: np.ndarray) -> str:
    """Return a stack of matrices with a line for each, or for each row if that would be long."""
    lines = []
    for matrix in array.tolist():
        text = literal(matrix)
        lines.append(text if len(text) < WIDTH else text.replace("], ", "],\n     "))
    return "[\n" + "".join(f"    {line},\n" for line in lines) + "]"
