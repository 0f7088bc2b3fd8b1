"""Bending an example towards an ink: one affine map, and then a smooth local one."""

from mottle.compute.jit import subroutine
from mottle.compute.memory import Floats

_STIFFNESS = 0.24  # of the affine map
_LOCAL_STIFFNESS = 0.51
_REACH = 0.18


@subroutine
def bend(figure: Floats, pulls: Floats) -> None:
    """In place. Each pull is (x, y, how far across, how far down, weight), and is used up."""
    total, x, y, across, down = 1e-3, 0.0, 0.0, 0.0, 0.0
    for i in range(len(pulls)):
        w = pulls[i, 4]
        total, x, y = total + w, x + w * pulls[i, 0], y + w * pulls[i, 1]
        across, down = across + w * pulls[i, 2], down + w * pulls[i, 3]
    x, y, across, down = x / total, y / total, across / total, down / total

    # Ridge regression of the pulls (u, v) on their places (p, q).
    pp, qq, pq, pu, qu, pv, qv = _STIFFNESS, _STIFFNESS, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(pulls)):
        p, q, w = pulls[i, 0] - x, pulls[i, 1] - y, pulls[i, 4]
        u, v = w * pulls[i, 2], w * pulls[i, 3]
        pp, qq, pq = pp + w * p * p, qq + w * q * q, pq + w * p * q
        pu, qu, pv, qv = pu + p * u, qu + q * u, pv + p * v, qv + q * v
    determinant = pp * qq - pq * pq
    up, uq = (pu * qq - qu * pq) / determinant, (qu * pp - pu * pq) / determinant
    vp, vq = (pv * qq - qv * pq) / determinant, (qv * pp - pv * pq) / determinant
    for i in range(len(pulls)):
        p, q = pulls[i, 0] - x, pulls[i, 1] - y
        pulls[i, 2] -= across + up * p + uq * q
        pulls[i, 3] -= down + vp * p + vq * q

    for vertex in range(len(figure)):
        total, u, v = _LOCAL_STIFFNESS, 0.0, 0.0
        for i in range(len(pulls)):
            p, q = pulls[i, 0] - figure[vertex, 0], pulls[i, 1] - figure[vertex, 1]
            near = _REACH * _REACH / (_REACH * _REACH + (p * p + q * q))
            w = pulls[i, 4] * near * near
            total, u, v = total + w, u + w * pulls[i, 2], v + w * pulls[i, 3]
        p, q = figure[vertex, 0] - x, figure[vertex, 1] - y
        figure[vertex, 0] += across + up * p + uq * q + u / total
        figure[vertex, 1] += down + vp * p + vq * q + v / total
