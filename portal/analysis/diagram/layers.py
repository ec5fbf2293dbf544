"""Places a directed graph in rows: boxes on even rows, the labels of their arrows on the odd rows between."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from statistics import fmean, median

from portal.workflow.graph import postorder

Edge = tuple[str, str]
Size = tuple[float, float]

GAP = 18
ROW_GAP = 20
MARGIN = 16
# Passes over the graph are limited, so that a huge one is drawn less neatly and not slowly.
_EFFORT = 12_000
# The rows that long arrows may cross, in all, for each box and arrow. It keeps a drawing's size in step with its graph.
_CROSSINGS_EACH = 6


@dataclass(eq=False)
class Slot:
    """Room kept in a row for a box, a label, or an arrow that passes through."""

    row: int
    width: float = 0
    height: float = 0
    x: float = 0  # of its centre
    y: float = 0  # of its top
    above: "list[Slot]" = field(default_factory=list)
    below: "list[Slot]" = field(default_factory=list)
    onward: "Slot | None" = None  # in a lane, the next slot on the way to its box


@dataclass
class Placement:
    boxes: dict[str, Slot]
    # The source, the label, the rows crossed, the target. A route stops early where it joins another's lane.
    routes: dict[Edge, list[Slot]]
    width: float
    height: float


def too_long(names: Collection[str], edges: Collection[Edge]) -> set[Edge]:
    """Choose the arrows that there is no room to draw: those of the longest lanes, when there are many."""
    ranks = _ranks(names, edges)
    lanes: dict[tuple[str, bool], dict[Edge, int]] = defaultdict(dict)
    for source, target in edges:
        if (distance := abs(ranks[target] - ranks[source])) > 1:
            lanes[target, ranks[target] > ranks[source]][source, target] = 2 * (distance - 1)
    room, left_out = _CROSSINGS_EACH * (len(names) + len(edges)), set[Edge]()
    for lane in sorted(lanes.values(), key=lambda lane: max(lane.values()) / len(lane)):
        if (room := room - max(lane.values())) < 0:
            left_out.update(lane)
    return left_out


def place(boxes: Mapping[str, Size], labels: Mapping[Edge, Size], cut: Collection[Edge] = ()) -> Placement:
    """Place the boxes in rows and route the arrows. The first box is the start. A `cut` arrow ends at its label."""
    return _place(tuple(boxes.items()), tuple(labels.items()), frozenset(cut))


# Most edits in the designer change no box's size, and every case of a version has the same diagram.
@lru_cache(maxsize=8)
def _place(
    box_sizes: tuple[tuple[str, Size], ...], label_sizes: tuple[tuple[Edge, Size], ...], cut: frozenset[Edge]
) -> Placement:
    boxes, labels = dict(box_sizes), dict(label_sizes)
    ranks = _ranks(boxes, labels)
    slots = {name: Slot(2 * rank, *boxes[name]) for name, rank in ranks.items()}
    routes = _routes(slots, labels, cut)
    every_slot = dict.fromkeys([*(slot for route in routes.values() for slot in route), *slots.values()])
    rows: list[list[Slot]] = [[] for _ in range(max(slot.row for slot in every_slot) + 1)]
    for slot in every_slot:
        rows[slot.row].append(slot)
    passes = max(1, min(12, _EFFORT // len(every_slot)))
    rows = _reduce_crossings(rows, passes)
    return Placement(slots, routes, _spread(rows, passes), _stack(rows))


def _ranks(names: Iterable[str], edges: Iterable[Edge]) -> dict[str, int]:
    """Give each box's longest distance from a start, leaving out the arrows that close a loop."""
    targets = defaultdict(list)
    for source, target in edges:
        targets[source].append(target)
    finished = {name: place for place, name in enumerate(postorder(names, targets.__getitem__))}
    ranks = dict.fromkeys(names, 0)
    for source in reversed(finished):
        for target in targets[source]:
            if finished[target] < finished[source]:
                ranks[target] = max(ranks[target], ranks[source] + 1)
    return ranks


def _routes(boxes: Mapping[str, Slot], labels: Mapping[Edge, Size], cut: Collection[Edge]) -> dict[Edge, list[Slot]]:
    """Route the arrows. Those to one box share a lane, so that ten ways to be refused make one line."""
    lanes: dict[tuple[str, int], Slot] = {}
    routes = {}
    for (source, target), size in labels.items():
        first, last = boxes[source], boxes[target]
        way = 1 if last.row >= first.row else -1
        route = [first, Slot(first.row + way, *size)]
        routes[source, target] = route
        for row in () if (source, target) in cut else range(first.row + 2 * way, last.row + way, way):
            shared = last if row == last.row else lanes.get((target, row))
            route.append(shared or lanes.setdefault((target, row), Slot(row)))
            route[-2].onward = route[-1]
            if shared:
                break
        if first is last:
            route.append(last)
        for one, other in pairwise(route):
            upper, lower = (one, other) if one.row < other.row else (other, one)
            if lower not in upper.below:
                upper.below.append(lower)
                lower.above.append(upper)
    return routes


def _reduce_crossings(rows: list[list[Slot]], passes: int) -> list[list[Slot]]:
    """Sort each row by where its neighbours are, downwards then upwards, and keep the order that crosses least."""
    best, fewest = rows, None
    for turn in range(passes):
        rows = [list(row) for row in rows]
        for settled, row in pairwise(rows[::-1] if turn % 2 else rows):
            places = {slot: index for index, slot in enumerate(settled)}
            pulls = {slot: [places[other] for other in (slot.below if turn % 2 else slot.above)] for slot in row}
            pulled = iter(sorted((slot for slot in row if pulls[slot]), key=lambda slot: fmean(pulls[slot])))
            row[:] = [next(pulled) if pulls[slot] else slot for slot in row]
        crossings = sum(_crossings(upper, lower) for upper, lower in pairwise(rows))
        if fewest is None or crossings < fewest:
            best, fewest = rows, crossings
        if not fewest:
            break
    return best


def _crossings(upper: list[Slot], lower: list[Slot]) -> int:
    places = {slot: index for index, slot in enumerate(lower)}
    ends = [end for slot in upper for end in sorted(places[other] for other in slot.below)]
    return sum(earlier > end for index, end in enumerate(ends) for earlier in ends[:index])


def _spread(rows: list[list[Slot]], passes: int) -> float:
    for row in rows:
        _pack(row, [0.0] * len(row))
    for turn in range(2 * passes + 1):
        for row in rows[::-1] if turn % 2 else rows:
            _pack(row, [_ideal_x(slot, slot.below if turn % 2 else slot.above) for slot in row])
    slots = [slot for row in rows for slot in row]
    left = min(slot.x - slot.width / 2 for slot in slots) - MARGIN
    for slot in slots:
        slot.x -= left
    return max(slot.x + slot.width / 2 for slot in slots) + MARGIN


def _ideal_x(slot: Slot, neighbours: list[Slot]) -> float:
    """Give a slot's ideal position: a lane stays straight, and anything else sits amid its neighbours."""
    lane = [other for other in neighbours if not other.width] if not slot.width else []
    return median(other.x for other in lane or neighbours or [slot])


def _pack(row: list[Slot], ideals: list[float]) -> None:
    """Put each slot as near its ideal place as order and widths allow: slots that would overlap move as one block."""
    offsets = [0.0]
    for one, other in pairwise(row):
        offsets.append(offsets[-1] + (one.width + other.width) / 2 + GAP)
    blocks: list[tuple[float, float, int]] = []  # position, weight, slots
    for slot, ideal, offset in zip(row, ideals, offsets, strict=False):
        position, weight, count = ideal - offset, 1.0 if slot.width else 6.0, 1
        while blocks and blocks[-1][0] > position:
            earlier, its_weight, its_count = blocks.pop()
            position = (position * weight + earlier * its_weight) / (weight + its_weight)
            weight, count = weight + its_weight, count + its_count
        blocks.append((position, weight, count))
    positions = (position for position, _, count in blocks for _ in range(count))
    for slot, position, offset in zip(row, positions, offsets, strict=False):
        slot.x = position + offset


def _stack(rows: list[list[Slot]]) -> float:
    top = float(MARGIN)
    for row in rows:
        height = max((slot.height for slot in row), default=0)
        for slot in row:
            slot.y, slot.height = top, height
        reach = max((abs(slot.x - other.x) for slot in row for other in slot.below), default=0)
        top += height + ROW_GAP + min(reach / 8, 2 * ROW_GAP)
    return top - ROW_GAP + MARGIN
