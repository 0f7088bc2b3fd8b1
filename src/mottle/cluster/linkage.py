"""Ward and single linkage in memory linear in the number of points.

SciPy's `linkage` stores every pairwise distance, which is 160 GB for 200,000 points. Both
algorithms here repeatedly search a pool of candidates for the one nearest to a query, and compute
the distances as they go. They are the nearest-neighbor chain and Prim's minimum spanning tree.
"""

from typing import NamedTuple

import numpy as np

from mottle.compute.distances import BLOCK, FAR, compute_block_distances, pack
from mottle.compute.jit import inlined, kernel, subroutine
from mottle.compute.memory import Doubles, Indices
from mottle.compute.vectors import WIDE_LANES, if_greater, lane_of, load, minimum, store, wide_splat


class _Pool(NamedTuple):
    """Candidates in the first slots. The other slots hold `FAR`, so no search selects them."""

    blocks: Doubles  # (blocks, axes, BLOCK) coordinates
    rows: Indices  # (slots,) the input row that represents each candidate
    values: Doubles  # (slots,) Ward: 1 / cluster size; single: squared distance to the tree
    initial_value: float  # of `values`, to which a vacated slot returns


def compute_linkage(points: Doubles, *, ward: bool) -> Doubles:
    """Cluster `points`, of shape (rows, axes), by Ward linkage or else by single linkage.

    Returns:
        The (rows - 1, 4) linkage matrix in the format of `scipy.cluster.hierarchy.linkage`.
    """
    row_count = len(points)
    centroids = np.array(points, np.float64, order="C")
    blocks = pack(centroids).blocks
    slot_count, initial_value = len(blocks) * BLOCK, 1.0 if ward else np.inf
    pool = _Pool(blocks, np.arange(slot_count), np.full(slot_count, initial_value), initial_value)
    pairs, costs = np.empty((row_count - 1, 2), np.intp), np.empty(row_count - 1)
    if ward:
        chain, chain_costs = np.empty(row_count, np.intp), np.empty(row_count)
        sizes = np.ones(row_count)
        _follow_neighbor_chain(pairs, costs, pool, centroids, sizes, chain, chain_costs)
    else:
        _grow_spanning_tree(pairs, costs, pool, centroids)
    order = np.argsort(costs, kind="stable")
    merges = np.empty((row_count - 1, 4))
    merges[:, 2] = np.sqrt(costs[order])
    _number_clusters(merges, pairs[order], np.arange(2 * row_count - 1))
    return merges


@kernel
def _follow_neighbor_chain(
    pairs: Indices,
    costs: Doubles,
    pool: _Pool,
    centroids: Doubles,
    sizes: Doubles,
    chain: Indices,
    chain_costs: Doubles,
) -> None:
    """Fill `pairs` with a row from each side of every Ward merge, and `costs` with its height².

    Each cluster in `chain` is the nearest to its predecessor, at `chain_costs`. The last two merge
    when the pool has nothing nearer. Chain members are outside the pool, so rounding errors at
    tied costs cannot make the chain cycle.
    """
    pool_size, chain_length, merge_count = len(centroids), 0, 0
    while merge_count < len(pairs):
        slot, cost = pool_size - 1, np.inf
        if chain_length:
            tip = chain[chain_length - 1]
            slot, cost = _find_nearest(pool, pool_size, centroids, tip, 1 / sizes[tip], True)
        if chain_length < 2 or cost < chain_costs[chain_length - 1]:
            chain[chain_length], chain_costs[chain_length] = _pop(pool, pool_size, slot), cost
            chain_length, pool_size = chain_length + 1, pool_size - 1
            continue
        chain_length -= 2
        row, other = chain[chain_length], chain[chain_length + 1]
        pairs[merge_count, 0], pairs[merge_count, 1] = row, other
        costs[merge_count] = 2 * chain_costs[chain_length + 1]
        sizes[row] += sizes[other]
        weight = sizes[other] / sizes[row]
        for axis in range(centroids.shape[1]):
            # This form leaves the centroid of identical points exact.
            centroids[row, axis] += weight * (centroids[other, axis] - centroids[row, axis])
            pool.blocks[pool_size // BLOCK, axis, pool_size % BLOCK] = centroids[row, axis]
        pool.rows[pool_size], pool.values[pool_size] = row, 1 / sizes[row]
        merge_count, pool_size = merge_count + 1, pool_size + 1


@kernel
def _grow_spanning_tree(pairs: Indices, costs: Doubles, pool: _Pool, points: Doubles) -> None:
    """Fill `pairs` with consecutive rows in Prim's order, and `costs` with each edge's length².

    The previous row can stand in for the edge's other end: both are in one cluster at that height.
    """
    row = _pop(pool, len(points), 0)
    for index in range(len(pairs)):
        pool_size = len(pairs) - index
        slot, costs[index] = _find_nearest(pool, pool_size, points, row, 0.0, False)
        pairs[index, 0] = row
        pairs[index, 1] = row = _pop(pool, pool_size, slot)


@subroutine
def _find_nearest(
    pool: _Pool, pool_size: int, queries: Doubles, query: int, inverse_size: float, ward: bool
) -> tuple[int, float]:
    """Return the slot with the lowest cost, and that cost, which is infinite for an empty pool.

    With `ward`, it is the increase in the sum of squares from a merge with `queries[query]`.
    Otherwise it is the squared distance to any query so far, which `pool.values` accumulates.
    """
    min_costs, min_starts = wide_splat(np.inf), wide_splat(0.0)
    for block in range((pool_size + BLOCK - 1) // BLOCK):
        start = block * BLOCK
        for distances in compute_block_distances(pool.blocks, block, queries, query):
            if ward:
                costs = distances / (load(pool.values, (start,)) + inverse_size)
            else:
                costs = minimum(distances, load(pool.values, (start,)))
                store(pool.values, (start,), costs)
            min_starts = if_greater(min_costs, costs, start, min_starts)
            min_costs = minimum(min_costs, costs)
            start += WIDE_LANES
    slot, cost = 0, np.inf
    for lane in range(WIDE_LANES):
        if lane_of(min_costs, lane) < cost:
            slot, cost = int(lane_of(min_starts, lane)) + lane, lane_of(min_costs, lane)
    return slot, cost


@inlined
def _pop(pool: _Pool, pool_size: int, slot: int) -> int:
    """Move the last candidate into `slot`, and return the row of the one that was there."""
    row: int = pool.rows[slot]
    last = pool_size - 1
    for axis in range(pool.blocks.shape[1]):
        coordinate = pool.blocks[last // BLOCK, axis, last % BLOCK]
        pool.blocks[slot // BLOCK, axis, slot % BLOCK] = coordinate
        pool.blocks[last // BLOCK, axis, last % BLOCK] = FAR
    pool.rows[slot], pool.values[slot] = pool.rows[last], pool.values[last]
    pool.values[last] = pool.initial_value
    return row


@kernel
def _number_clusters(merges: Doubles, pairs: Indices, parents: Indices) -> None:
    """Fill the cluster ids and sizes of `merges` by union-find. `parents` starts as a range."""
    row_count = len(merges) + 1
    for index in range(len(merges)):
        first, second = _find_root(parents, pairs[index, 0]), _find_root(parents, pairs[index, 1])
        merges[index, 0], merges[index, 1] = min(first, second), max(first, second)
        merges[index, 3] = 0
        for root in first, second:
            merges[index, 3] += 1 if root < row_count else merges[root - row_count, 3]
            parents[root] = row_count + index


@inlined
def _find_root(parents: Indices, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
