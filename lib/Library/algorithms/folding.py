"""What reduce and scan compute, so that each is written once for every operator.

A `fold` is `(map, op, neutral, dtype)`. A named operator commutes, and has a neutral value to pad with. A user's has
neither, so a *sum* of it is a pair of a value and whether there is one, and it never sees a value that is made up.
"""

import combiners
import elements

import kern

COUNTING = (None, combiners.by_add, kern.i64(0), kern.i64)


def make(map, op, neutral, dtype):
    """Named operators work in f32 in place of f16, in which a sum of ones would stop at 2,048."""
    if dtype is kern.f16 and neutral is not None:
        return map, op, kern.f32(neutral), kern.f32
    return map, op, neutral, dtype


def without_map(fold):
    return (None,) + fold[1:]


def is_named(fold):
    return fold[2] is not None


def mapped(fold, item):
    map, _, _, dtype = fold
    v = item if map is None else map(item)
    return dtype(v) if is_named(fold) else v


def wrap(fold, v, is_real=True):
    """The sum of one value. One that is not real must be `value(fold, empty(fold))`."""
    return v if is_named(fold) else (v, is_real)


def lift(fold, item):
    return wrap(fold, mapped(fold, item))


def empty(fold):
    return fold[2] if is_named(fold) else (elements.zero(fold[3]), False)


def value(fold, total):
    return total if is_named(fold) else total[0]


def combine(fold, left, right):
    op = fold[1]
    if is_named(fold):
        return op(left, right)
    if left[1] and right[1]:
        return op(left[0], right[0]), True
    return left if left[1] else right


def combine_all(fold, sums):
    """As a balanced tree, which keeps their order."""
    if len(sums) == 1:
        return sums[0]
    half = len(sums) // 2
    return combine(fold, combine_all(fold, sums[:half]), combine_all(fold, sums[half:]))


def shared(fold, count):
    """Room for that many sums."""
    return kern.shared(count, fold[3]), None if is_named(fold) else kern.shared(count, bool)


def get(room, k):
    return room[0][k] if room[1] is None else (room[0][k], room[1][k])


def put(room, k, total):
    if room[1] is None:
        room[0][k] = total
    else:
        room[0][k], room[1][k] = total


def operator(fold):
    """For the collectives."""
    return fold[1] if is_named(fold) else lambda left, right: combine(fold, left, right)


def before_lane(fold, inclusive):
    """Makes a warp's scan exclusive."""
    below = kern.warp.shuffle_up(inclusive, 1)
    return empty(fold) if kern.warp.lane() == 0 else below
