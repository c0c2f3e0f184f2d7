"""The car rental: two lots, between which cars are moved overnight."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpikit.questions import require

MOST_EVENTS = 80  # in a day. At the means that are used, more have no chance that a float can hold.


class Lot(NamedTuple):
    T: np.ndarray  # from the cars in the morning to those in the evening
    income: np.ndarray  # by the cars in the morning


class Rental(NamedTuple):
    first: Lot
    second: Lot
    most: int  # cars that can be moved in a night
    cost: float  # of moving one
    gamma: float


def lot(room: int, requests: float, returns: float, price: float) -> Lot:
    """Return one lot's day, by adding up every pair of a number of requests and of returns."""
    counts = np.arange(MOST_EVENTS)
    factorials = np.array([float(math.factorial(count)) for count in counts])
    asked, back = (
        math.exp(-mean) * float(mean) ** counts / factorials for mean in (requests, returns)
    )
    T, income = np.zeros((room + 1, room + 1)), np.zeros(room + 1)
    for cars in range(room + 1):
        rented = np.minimum(counts, cars)
        evening = np.minimum(cars - rented[:, None] + counts, room)
        T[cars] = np.bincount(evening.ravel(), np.outer(asked, back).ravel(), room + 1)
        income[cars] = price * asked @ rented
    return Lot(T, income)


def _mornings(rental: Rental) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return, by state and action: whether it is legal, its reward, and the cars in each lot."""
    first, second = rental.first, rental.second
    sizes = len(first.income), len(second.income), 2 * rental.most + 1
    n1, n2, action = np.indices(sizes)
    move = action - rental.most
    legal = (n1 - move >= 0) & (n2 + move >= 0)
    m1, m2 = (n1 - move).clip(0, sizes[0] - 1), (n2 + move).clip(0, sizes[1] - 1)
    return legal, first.income[m1] + second.income[m2] - rental.cost * abs(move), m1, m2


def action_values(rental: Rental, V: np.ndarray) -> np.ndarray:
    """Return Q by the cars in each lot and by action. It is -inf for a move that is not legal."""
    legal, reward, m1, m2 = _mornings(rental)
    future = np.einsum("ik,jl,kl->ij", rental.first.T, rental.second.T, V, optimize=True)
    return np.where(legal, reward + rental.gamma * future[m1, m2], -np.inf)


def values(rental: Rental, actions: np.ndarray) -> np.ndarray:
    """Return the values of taking these actions, which are indices."""
    _, *tables = _mornings(rental)
    reward, m1, m2 = (np.take_along_axis(t, actions[:, :, None], 2).ravel() for t in tables)
    flow = np.kron(rental.first.T, rental.second.T)[m1 * actions.shape[1] + m2]
    V: np.ndarray = np.linalg.solve(np.identity(actions.size) - rental.gamma * flow, reward)
    return V.reshape(actions.shape)


def policies(rental: Rental) -> tuple[list[np.ndarray], np.ndarray]:
    """Return each policy that policy iteration meets from moving no cars, as moves, and V*."""
    shape = len(rental.first.income), len(rental.second.income)
    met = [np.full(shape, rental.most)]
    while True:
        V = values(rental, met[-1])
        Q = action_values(rental, V)
        ranked = np.sort(Q, axis=2)
        require((ranked[:, :, -1] - ranked[:, :, -2]).min() > 1e-4, "a choice depends on rounding")
        if (Q.argmax(axis=2) == met[-1]).all():
            return [actions - rental.most for actions in met], V
        met.append(Q.argmax(axis=2))


def of_the_usual_size(requests: Sequence[float], returns: Sequence[float]) -> Rental:
    """Return the textbook's firm, with these means at its two lots."""
    first, second = (lot(20, *means, price=10) for means in zip(requests, returns, strict=True))
    return Rental(first, second, most=5, cost=2, gamma=0.9)
