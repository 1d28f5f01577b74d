"""One column of SLIM: minimise G_ii − 2·G_i·w + wᵀ(G + λF·I)w + λ1·Σw over w ≥ 0 with w_i = 0.

Item j's slack, G_ij − (Gw)_j − λF·w_j − λ1/2, is minus half the gradient. At the optimum it is zero where w_j > 0
and not positive elsewhere. Its gain, slack² / (G_jj + λF), is what the best step in w_j alone takes off the loss.
"""

import numpy as np

from trainer.models.gram_kernels import Array, Rest, Sparse, add_line, add_rows, among, kernel

TOLERANCE = 1e-12  # the gain left per weight, as a share of G_ii; float32 resolves little more
# How many items join the working set in a round: at least so many, or so many times those that have a weight.
FEW_NEWCOMERS, MANY_NEWCOMERS = (64, 1), (256, 3)
COSTLY_ROUNDS_FROM = 2_000_000  # ratings. Unless G is kept whole, a further round then costs more than a larger set
MOST_ROUNDS, MOST_SWEEPS = 200, 1000  # far more than is needed, unless λF is near 0
RARE_SWEEPS = 8  # over the rare members, for each one over all
ROUGHLY = 1.2  # two sizes of a working set count as the same within this factor
ROUGH_GOAL = 1e-3  # while the set still grows, descent stops at this share of the gain that was left
MARGIN = 4  # a settled set is solved this much better than the tolerance, so that the next check passes
BISECTIONS = 12  # in `_cut`: they narrow twelve orders of magnitude down to one percent
RATING_COST = 8  # descending on one of the members' ratings costs as much as on this many entries of their G
RATERS_ACTIVITY = 3  # the raters of an item have about so many times the mean number of ratings
KNUTH_FACTOR, KNUTH_STEP = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # of his generator MMIX


@kernel
def fit_column(
    item: int,
    target: Array,
    l1: float,
    lf: float,
    inverse: Array,
    head: Array,
    kept: Array,
    border: int,
    rest: Rest | None,
) -> tuple[Array, bool]:
    """The weights, and whether they are optimal.

    `target` is G_i, and `inverse` is 1 / (G_jj + λF). `head` has G's first columns, or all of them if there is no
    `rest`. Each round solves for a working set: the items with a weight, and the most promising of the others.
    It ends when no item at all has a gain worth having.
    """
    size = len(target)
    weights, slack, promise = np.zeros(size, kept.dtype), np.empty(size, kept.dtype), np.empty(size, kept.dtype)
    room = np.empty(size, np.uint32)
    holders, former, local = room[:0], room[:0], np.empty((0, 0), kept.dtype)
    fewest, growth = FEW_NEWCOMERS
    if rest is not None and len(rest[0][1]) > COSTLY_ROUNDS_FROM:
        fewest, growth = MANY_NEWCOMERS
    for attempt in range(MOST_ROUNDS):
        for j in range(size):
            slack[j] = target[j] - l1 / 2 - lf * weights[j]
        add_rows(slack[: head.shape[1]], head, holders, -weights[holders])
        if rest is not None:
            _subtract_from_tail(slack, head.shape[1], holders, weights, rest)
        slack[item] = total = promised = 0.0
        for j in range(size):
            gain = slack[j] * slack[j] * inverse[j]
            total += gain if (slack[j] > 0) | (weights[j] > 0) else 0
            # A popular item's gain is the highest at first, but mostly goes to rarer items once those have joined.
            promise[j] = gain * np.sqrt(inverse[j]) if (slack[j] > 0) & (weights[j] == 0) else 0
            promised += promise[j]
        enough = TOLERANCE * target[item] * (len(holders) + 1)
        if total <= enough:
            return weights, True
        cut, count = _cut(promise, promised, max(fewest, growth * len(holders))), 0
        for j in range(size):
            if weights[j] > 0 or promise[j] > cut:
                room[count] = j
                count += 1
        members = room[:count].copy()
        # While the set still changes much, a rough solution serves as well as an exact one.
        goal = enough / MARGIN if count < ROUGHLY * len(holders) else max(enough / MARGIN, total * ROUGH_GOAL)
        if rest is not None and _is_cheaper_on_ratings(members, border, rest):
            _descend_on_ratings(item, members, weights, inverse, l1, lf, goal, border, rest, attempt)
        else:
            local, former = among(members, former, local, kept, border, rest), members
            _descend(local, members, weights, slack, inverse, lf, goal, attempt)
        holders = members[weights[members] > 0]
    return weights, False


@kernel
def _subtract_from_tail(slack: Array, first: int, holders: Array, weights: Array, rest: Rest) -> None:
    """Subtract (Gw)_j = x_j · Xw from each slack from `first` on. One that cannot become positive is passed over."""
    (starts, users, ratings), predictions = rest[0], np.zeros(len(rest[1][0]) - 1, weights.dtype)
    for j in holders:
        for entry in range(starts[j], starts[j + 1]):
            predictions[users[entry]] += weights[j] * ratings[entry]
    for j in range(first, len(slack)):
        if slack[j] > 0 or weights[j] > 0:
            explained = 0.0
            for entry in range(starts[j], starts[j + 1]):
                explained += ratings[entry] * predictions[users[entry]]
            slack[j] -= explained


@kernel
def _is_cheaper_on_ratings(members: Array, border: int, rest: Rest) -> bool:
    """The members' G has to be copied, and for those past the border computed from all that their raters have rated."""
    by_item, by_user, _ = rest
    per_rater = RATERS_ACTIVITY * len(by_user[1]) / (len(by_user[0]) - 1)
    computing = per_rater * _ratings(members[members >= border], by_item)
    return bool(RATING_COST * _ratings(members, by_item) < len(members) ** 2 + computing)


@kernel
def _ratings(members: Array, by_item: Sparse) -> np.int64:
    starts, count = by_item[0], np.int64(0)
    for j in members:
        count += np.int64(starts[j + 1] - starts[j])
    return count


@kernel
def _cut(values: Array, total: float, wanted: int) -> float:
    """A value that about `wanted` of these exceed, or zero if no more than that are positive."""
    low, high, cut = total * TOLERANCE, total, 0.0
    for _ in range(BISECTIONS):
        above = 0
        for j in range(len(values)):
            if values[j] > cut:
                above += 1
        if above > ROUGHLY * wanted:
            low = max(low, cut)
        elif cut == 0 or above >= wanted:
            return cut
        else:
            high = cut
        cut = np.sqrt(low * high)
    return low


@kernel
def _descend(
    local: Array, members: Array, weights: Array, slack: Array, inverse: Array, lf: float, goal: float, seed: int
) -> None:
    """Coordinate descent on the members, until a sweep gains less than `goal`.

    All items' ratings point in much the same direction. That makes a fixed order crawl, so each sweep is shuffled.
    """
    size = len(members)
    order, own_slack, state = np.empty(size, np.uint32), np.empty(size, local.dtype), np.uint64(seed)
    for place in range(size):
        order[place], own_slack[place] = place, slack[members[place]]
    for _ in range(MOST_SWEEPS):
        gained = 0.0
        state = _shuffle(order, state)
        for a in order:
            j = members[a]
            step = max(own_slack[a] * inverse[j], -weights[j])
            if step != 0:
                weights[j] += step
                gained += step * step * (local[a, a] + lf)
                own_slack[a] -= step * lf
                for b in range(size):
                    own_slack[b] -= step * local[a, b]
        if gained <= goal:
            break


@kernel
def _descend_on_ratings(
    item: int,
    members: Array,
    weights: Array,
    inverse: Array,
    l1: float,
    lf: float,
    goal: float,
    border: int,
    rest: Rest,
    seed: int,
) -> None:
    """The same descent on each user's error, x_i − Xw. A popular film can have ten thousand rare ones as members.

    Those are cheap to update and slow to settle, so they get several sweeps for each one over all members.
    """
    by_item, errors = rest[0], np.zeros(len(rest[1][0]) - 1, weights.dtype)
    starts, users, ratings = by_item
    add_line(errors, by_item, item, 1.0)
    everyone, rare, state = members.copy(), members[np.sum(members < border) :].copy(), np.uint64(seed)
    for j in members:
        add_line(errors, by_item, np.int64(j), -np.float64(weights[j]))
    for sweep in range(MOST_SWEEPS):
        gained, order = 0.0, rare if sweep % RARE_SWEEPS else everyone
        state = _shuffle(order, state)
        for j in order:
            slack = -l1 / 2 - lf * weights[j]
            for entry in range(starts[j], starts[j + 1]):
                slack += ratings[entry] * errors[users[entry]]
            step = max(slack * inverse[j], -weights[j])
            if step != 0:
                weights[j] += step
                gained += step * step / inverse[j]
                for entry in range(starts[j], starts[j + 1]):  # `add_line`, whose call would cost more than this
                    errors[users[entry]] -= step * ratings[entry]
        if gained <= goal and not sweep % RARE_SWEEPS:
            break


@kernel
def _shuffle(order: Array, state: np.uint64) -> np.uint64:
    """Shuffle in place with Knuth's generator, and return its next state. NumPy's takes longer than a sweep."""
    for turn in range(len(order)):
        state = state * KNUTH_FACTOR + KNUTH_STEP
        drawn = turn + ((np.int64(state >> np.uint64(33)) * (len(order) - turn)) >> 31)
        order[drawn], order[turn] = order[turn], order[drawn]
    return state
