"""The plainest model of docs/caches.md: one reference at a time, with no shortcut."""

from collections import Counter, defaultdict, namedtuple

# `where` is whatever misses are to be counted by. `branch` is the pc and outcome of a conditional
# branch that takes effect after it, or None.
Event = namedtuple("Event", "pc data where branch processor space", defaults=(0, 0))

WORD = 1 << 64
KINDS = ("compulsory", "capacity", "conflict")


def split_mix(state):
    while True:
        value = state = (state + 0x9E3779B97F4A7C15) % WORD
        value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % WORD
        value = (value ^ value >> 27) * 0x94D049BB133111EB % WORD
        yield value ^ value >> 31


class Cache:
    def __init__(self, lines, ways, line, policy, seed):
        self.lines, self.ways, self.line, self.policy = lines, ways, line, policy
        self.sets, self.stack, self.dice = defaultdict(list), [], split_mix(seed)

    def use(self, space, address):
        """Returns the kind of miss, or None, and the reuse distance."""
        tag = space, address // self.line
        distance = self.stack.index(tag) + 1 if tag in self.stack else WORD
        if distance < WORD:
            self.stack.remove(tag)
        self.stack.insert(0, tag)

        held = self.sets[tag[1] % (self.lines // self.ways)]
        if tag in held:
            if self.policy == "lru":
                held.remove(tag)
                held.insert(0, tag)
            return None, distance
        if self.policy == "random" and len(held) == self.ways:
            held[next(self.dice) * self.ways // WORD] = tag
        else:
            held[:] = [tag, *held][: self.ways]
        return KINDS[0 if distance == WORD else 1 + (distance <= self.lines)], distance


class Predictor:
    def __init__(self, counters, history_bits):
        self.counters, self.history_bits, self.history = [1] * counters, history_bits, 0

    def use(self, pc, taken):
        index = (pc // 4 ^ self.history) % len(self.counters)
        counter = self.counters[index]
        self.counters[index] = min(counter + 1, 3) if taken else max(counter - 1, 0)
        self.history = (2 * self.history + taken) % (1 << self.history_bits)
        return "wrong" if (counter >= 2) != taken else None, 0


class Tally:
    def __init__(self):
        self.kinds, self.distances, self.places = Counter(), Counter(), Counter()

    def counts(self, kinds):
        shown = {kind: self.kinds[kind] for kind in KINDS if kinds}
        return dict(accesses=self.distances.total(), misses=self.kinds.total(), **shown)

    def misses_at(self, lines):
        return sum(n for distance, n in self.distances.items() if distance > lines)


def simulate(shapes, events, warmup=0, seed=0):
    """`shapes` has the arguments of a Cache or Predictor for each role. Returns their tallies."""
    units, tallies = {}, {role: Tally() for role in shapes}

    def misses(role, *reference):
        if role not in shapes:
            return False
        key = role, 0 if role == "l2" else event.processor
        if key not in units:
            shape = shapes[role]
            units[key] = Predictor(*shape) if len(shape) == 2 else Cache(*shape, seed)
        kind, distance = units[key].use(*reference)
        if now >= warmup:
            tallies[role].distances[distance] += 1
            tallies[role].kinds.update([kind] if kind else [])
            tallies[role].places.update([event.where] if kind else [])
        return kind

    for now, event in enumerate(events):
        for side, address in ("i", event.pc), ("d", event.data):
            if address is not None:
                misses(side + "tlb", event.space, address)
                if misses("l1" + side, event.space, address):
                    misses("l2", event.space, address)
        if event.branch is not None:
            misses("predictor", *event.branch)
    return tallies


def random_shapes(dice):
    def cache(lines_of, line):
        ways, policy = dice.choice([1, 2, 3, 8]), dice.choice(["lru", "fifo", "random"])
        return ways * dice.choice(lines_of), ways, dice.choice(line), policy

    bits = dice.randint(0, 6)
    return {
        "l1i": cache([1, 2, 4], [4, 8, 32]),
        "l1d": cache([1, 4, 16], [4, 16, 64]),
        "l2": cache([2, 16], [64, 128]),
        "itlb": cache([1, 2], [64, 256]),
        "dtlb": cache([1, 2], [256, 4096]),
        "predictor": (1 << bits, dice.choice([0, dice.randint(0, bits)])),
    }


def options_of(shapes):
    for role, shape in shapes.items():
        if role == "predictor":
            yield "--predictor=" + (
                "gshare:%d:%d" % shape if shape[1] else f"bimodal:{shape[0]}"
            )
        else:
            lines, ways, line, policy = shape
            size = lines if role.endswith("tlb") else lines * line
            yield f"--{role}={size}:{ways}:{line}:{policy}"
