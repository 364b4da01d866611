"""Variable elimination on every incomplete record, written down as one shared circuit.

This is ordinary variable elimination, except that its tables hold slots and not numbers. A slot is
the place of a value that is filled in later: the constant 1, a cell of θ, or a sum. To eliminate a
missing node is to write down one sum over its states for each configuration of its neighbours. The
slots of those sums form a new table, the node's message. A node with no neighbours left ends a
piece, a set of missing nodes that depend on each other, and its one sum is the piece's likelihood.

The package's docstring has an example. The functions are compiled, so all their working space is
in flat arrays that are made once and used again for each record.
"""

from typing import NamedTuple

import numpy as np

from bnrobust.support.arrays import Ints
from bnrobust.support.compiled import compiled, inlined

ONE = 0
"""The slot of the constant 1."""
ZERO = -1
"""In place of a slot, for what is impossible. A term with such a factor is left out."""

# How an elimination ends: well; out of room for sums; at a message that is too large; or at a
# record that has no possible completion.
DONE, FULL, TOO_WIDE, IMPOSSIBLE = range(4)

_MOST_NEIGHBOURS = 64


class Structure(NamedTuple):
    """The network as flat arrays."""

    order: Ints
    """Parents before children."""
    sizes: Ints
    start: Ints
    """A node's family runs from start[node] to start[node + 1] in `member` and `stride`."""
    member: Ints
    stride: Ints
    """How many cells apart two neighbouring states of the member lie in the node's table."""
    first_cell: Ints


class Sums(NamedTuple):
    """Room for the circuit. Sum i is slot `first_sum + i`, and comes after all that it uses."""

    start: Ints
    """The factors of sum i run from start[i] to start[i + 1], term after term."""
    factors: Ints
    arity: Ints
    """The number of factors in each of the sum's terms."""
    depth: Ints
    """The number of levels of sums within the sum."""
    weight: Ints
    """How many records have a piece whose likelihood is the sum."""
    hashed: Ints
    """An open hash table of the sums, numbered from 1."""


class _Tables(NamedTuple):
    """One record's tables of slots: its families with a gap, and then the messages.

    A table has an axis for each missing node in it. The axes of all tables are listed together.
    """

    base: Ints
    """For each table, where its slots begin."""
    spent: Ints
    """For each table, whether it has gone into a message."""
    first_axis: Ints
    """The axes of table t run from first_axis[t] to first_axis[t + 1]."""
    node: Ints
    stride: Ints
    table: Ints
    """For each axis: its node, the step between that node's states, and its table."""
    newest: Ints
    """For each node, its latest axis, or −1."""
    earlier: Ints
    """For each axis, the one before it of the same node, or −1."""


class _Bucket(NamedTuple):
    """The unspent tables that hold one node, and the other nodes in them."""

    tables: Ints
    strides: Ints
    """The node's stride in each of those tables."""
    offsets: Ints
    """Where each table has the node's first state, given `state`."""
    neighbours: Ints
    seen: Ints
    """For each node, the number of the last search that met it; at the end, the latest number."""
    state: Ints
    """For each node, its state in the configuration whose sum is being written."""


@inlined
def _room(net: Structure) -> tuple[_Tables, _Bucket]:
    """Working space that is enough for any one record."""
    nodes = len(net.sizes)
    tables = np.zeros((6, 2 * nodes + 1), np.int64)
    axes = np.zeros((4, len(net.member) + _MOST_NEIGHBOURS * nodes), np.int64)
    by_node = np.zeros((4, nodes + 1), np.int64)
    return (
        _Tables(tables[0], tables[1], tables[2], axes[0], axes[1], axes[2], by_node[0], axes[3]),
        _Bucket(tables[3], tables[4], tables[5], by_node[1], by_node[2], by_node[3]),
    )


@inlined
def _add_axis(tables: _Tables, table: int, node: int, stride: int) -> None:
    """Give the latest table one more axis."""
    axis = tables.first_axis[table + 1]
    tables.node[axis] = node
    tables.stride[axis] = stride
    tables.table[axis] = table
    tables.earlier[axis] = tables.newest[node]
    tables.newest[node] = axis
    tables.first_axis[table + 1] = axis + 1


@inlined
def _begin_table(tables: _Tables, table: int, base: int) -> None:
    """Begin a table that has no axes yet."""
    tables.base[table] = base
    tables.spent[table] = 0
    tables.first_axis[table + 1] = tables.first_axis[table]


@inlined
def _enter_families(
    net: Structure, record: Ints, tables: _Tables, needed: Ints, pending: Ints
) -> tuple[int, int]:
    """Make a table of each family with a gap, and list the nodes to eliminate in `pending`.

    Gives the numbers of both. A missing node with no observed descendant is never needed, because
    its table sums to 1.
    """
    for node in range(len(record)):
        needed[node] = record[node] >= 0
        tables.newest[node] = -1
    table = 0
    waiting = 0
    for node in net.order[::-1]:
        if not needed[node]:
            continue
        if record[node] < 0:
            pending[waiting] = node
            waiting += 1
        _begin_table(tables, table, net.first_cell[node])
        for at in range(net.start[node], net.start[node + 1]):
            member = net.member[at]
            needed[member] = 1
            if record[member] >= 0:
                tables.base[table] += record[member] * net.stride[at]
            else:
                _add_axis(tables, table, member, net.stride[at])
        if tables.first_axis[table + 1] > tables.first_axis[table]:
            table += 1
    return table, waiting


@inlined
def _fill_bucket(sizes: Ints, tables: _Tables, bucket: _Bucket, node: int) -> tuple[int, int, int]:
    """List a node's tables and neighbours. Gives the numbers of both, and its message's size."""
    bucket.seen[-1] += 1
    stamp = bucket.seen[-1]
    arity = 0
    neighbours = 0
    width = 1
    bucket.seen[node] = stamp
    own = tables.newest[node]
    while own >= 0:
        table = tables.table[own]
        if not tables.spent[table]:
            bucket.tables[arity] = table
            bucket.strides[arity] = tables.stride[own]
            arity += 1
            for axis in range(tables.first_axis[table], tables.first_axis[table + 1]):
                other = tables.node[axis]
                if bucket.seen[other] != stamp:
                    bucket.seen[other] = stamp
                    bucket.neighbours[neighbours] = other
                    neighbours += 1
                    width = min(width * sizes[other], 1 << 40)
        own = tables.earlier[own]
    return arity, neighbours, width


@inlined
def _locate(
    sizes: Ints, tables: _Tables, bucket: _Bucket, arity: int, neighbours: int, configuration: int
) -> None:
    """Point the bucket's offsets at one configuration of the neighbours."""
    for at in range(neighbours):
        other = bucket.neighbours[at]
        bucket.state[other] = configuration % sizes[other]
        configuration //= sizes[other]
    for at in range(arity):
        table = bucket.tables[at]
        offset = tables.base[table]
        for axis in range(tables.first_axis[table], tables.first_axis[table + 1]):
            offset += bucket.state[tables.node[axis]] * tables.stride[axis]
        bucket.offsets[at] = offset


@inlined
def _write_terms(
    slots: Ints, bucket: _Bucket, arity: int, states: int, factors: Ints, stop: int
) -> int:
    """Write a term for each possible state into `factors` from `stop` on, and give their end."""
    for state in range(states):
        lowest = ONE
        for at in range(arity):
            factors[stop + at] = slots[bucket.offsets[at] + state * bucket.strides[at]]
            lowest = min(lowest, factors[stop + at])
        if lowest != ZERO:
            stop += arity
    return stop


@inlined
def _stored_once(sums: Sums, count: int, stop: int, arity: int, first_sum: int) -> int:
    """The number of the sum whose factors were just written; `count` if it is new."""
    begin = sums.start[count]
    code = np.uint64(arity)
    depth = 0
    for at in range(begin, stop):
        slot = sums.factors[at]
        code = (code ^ np.uint64(slot)) * np.uint64(0x9E3779B97F4A7C15)
        code ^= code >> np.uint64(29)
        if slot >= first_sum:
            depth = max(depth, sums.depth[slot - first_sum] + 1)
    place = int(code >> np.uint64(8)) & (len(sums.hashed) - 1)
    while sums.hashed[place]:
        other = sums.hashed[place] - 1
        length = sums.start[other + 1] - sums.start[other]
        same = sums.arity[other] == arity and length == stop - begin
        for at in range(stop - begin):
            same = same and sums.factors[sums.start[other] + at] == sums.factors[begin + at]
        if same:
            return other
        place = (place + 1) & (len(sums.hashed) - 1)
    sums.hashed[place] = count + 1
    sums.start[count + 1] = stop
    sums.arity[count] = arity
    sums.depth[count] = depth
    return count


@inlined
def _write_message(
    sizes: Ints,
    slots: Ints,
    tables: _Tables,
    bucket: _Bucket,
    node: int,
    arity: int,
    neighbours: int,
    message: Ints,
    sums: Sums,
    count: int,
    first_sum: int,
) -> tuple[int, int]:
    """Write a sum for each configuration of the node's neighbours, and put its slot in `message`.

    Gives how it ended, and the new number of sums.
    """
    status = IMPOSSIBLE
    bucket.state[node] = 0
    for configuration in range(len(message)):
        begin = sums.start[count]
        if count + 1 == len(sums.start) or begin + arity * sizes[node] > len(sums.factors):
            return FULL, count
        _locate(sizes, tables, bucket, arity, neighbours, configuration)
        stop = _write_terms(slots, bucket, arity, sizes[node], sums.factors, begin)
        message[configuration] = ZERO
        if stop > begin:
            number = _stored_once(sums, count, stop, arity, first_sum)
            count = max(count, number + 1)
            message[configuration] = first_sum + number
            status = DONE
    return status, count


@inlined
def _take_narrowest(
    sizes: Ints, tables: _Tables, bucket: _Bucket, pending: Ints, waiting: int, widths: Ints
) -> int:
    """Remove from the first `waiting` of `pending` the node whose message is smallest, and give it.

    `widths` remembers the size of each node's message. It is 0 if that must be measured again.
    """
    best = 0
    for turn in range(waiting):
        node = pending[turn]
        if widths[node] == 0:
            widths[node] = _fill_bucket(sizes, tables, bucket, node)[2]
        if widths[node] < widths[pending[best]]:
            best = turn
    node = pending[best]
    for turn in range(best, waiting - 1):
        pending[turn] = pending[turn + 1]
    return int(node)


@compiled
def eliminate(
    net: Structure, codes: Ints, weights: Ints, slots: Ints, cells: int, sums: Sums
) -> tuple[int, int, int, int]:
    """Fill `sums` from `codes`, which is records × nodes.

    `slots` begins with each cell's slot, and the rest is room for one record's messages. Gives how
    it ended, the number of sums, and the record and node of any failure.
    """
    tables, bucket = _room(net)
    sizes = net.sizes
    needed = np.zeros(len(sizes), np.int64)
    pending = np.zeros(len(sizes), np.int64)
    widths = np.zeros(len(sizes), np.int64)
    first_sum = cells + 1
    count = 0

    for record in range(len(codes)):
        table, waiting = _enter_families(net, codes[record], tables, needed, pending)
        widths[:] = 0
        free = cells
        while waiting:
            node = _take_narrowest(sizes, tables, bucket, pending, waiting, widths)
            waiting -= 1
            arity, neighbours, width = _fill_bucket(sizes, tables, bucket, node)
            if free + width > len(slots) or neighbours > _MOST_NEIGHBOURS:
                return TOO_WIDE, count, record, node
            message = slots[free : free + width]
            status, count = _write_message(
                sizes,
                slots,
                tables,
                bucket,
                node,
                arity,
                neighbours,
                message,
                sums,
                count,
                first_sum,
            )
            if status != DONE:
                return status, count, record, node

            # The message replaces the node's tables. If it is a single sum, it ends a piece.
            for at in range(arity):
                tables.spent[bucket.tables[at]] = 1
            if neighbours == 0:
                sums.weight[slots[free] - first_sum] += weights[record]
                continue
            _begin_table(tables, table, free)
            stride = 1
            for other in bucket.neighbours[:neighbours]:
                _add_axis(tables, table, other, stride)
                stride *= sizes[other]
                widths[other] = 0
            table += 1
            free += width
    return DONE, count, 0, 0


@compiled
def trace(sums: Sums, count: int, owner: Ints) -> tuple[Ints, Ints]:
    """Which slots some record uses, and for each slot the lowest slot that is linked to it.

    A sum links its factors, and a row links its cells: `owner` gives, for each cell's slot, the
    first slot of its row. The links are found by union-find.
    """
    first_sum = len(owner)
    used = np.zeros(first_sum + count, np.int64)
    link = np.arange(first_sum + count)
    for slot in range(first_sum):
        link[slot] = owner[slot]
    for number in range(count - 1, -1, -1):
        if not (used[first_sum + number] or sums.weight[number]):
            continue
        used[first_sum + number] = 1
        lowest = first_sum + number
        while link[lowest] != lowest:
            lowest = link[lowest]
        for factor in sums.factors[sums.start[number] : sums.start[number + 1]]:
            used[factor] = 1
            other = link[factor]
            while link[other] != other:
                link[other] = link[link[other]]
                other = link[other]
            if factor != ONE:
                link[max(lowest, other)] = min(lowest, other)
                lowest = min(lowest, other)
    for slot in range(len(link)):
        link[slot] = link[link[slot]]
    return used, link
