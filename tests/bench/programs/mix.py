"""Everyday work for an interpreter: text, dictionaries, objects, generators and sorting.

The argument is the number of rounds.
"""

import sys

TYPE_CHECKING = False  # the import would take longer than several rounds
if TYPE_CHECKING:
    from collections.abc import Iterator


def numbers(seed: int) -> "Iterator[int]":
    while True:
        seed = (seed * 1664525 + 1013904223) % 2**32
        yield seed >> 16


class Node:
    def __init__(self, key: int) -> None:
        self.key = key
        self.children: dict[bool, Node] = {}

    def insert(self, key: int) -> int:
        """Returns the depth at which it went."""
        side = key < self.key
        if side in self.children:
            return 1 + self.children[side].insert(key)
        self.children[side] = Node(key)
        return 1


def count_words(dice: "Iterator[int]") -> int:
    text = " ".join(f"w{next(dice) % 300:x}" for _ in range(1500))
    counts: dict[str, int] = {}
    for word in text.upper().split():
        counts[word] = counts.get(word, 0) + 1
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return sum(len(word) * count for word, count in ranked[:50])


def grow_tree(dice: "Iterator[int]") -> int:
    root = Node(next(dice))
    return sum(root.insert(next(dice)) for _ in range(500))


def edit_distance(dice: "Iterator[int]") -> int:
    first, second = ([next(dice) % 4 for _ in range(40)] for _ in range(2))
    row = list(range(len(second) + 1))
    for i, letter in enumerate(first):
        above, row = row, [i + 1]
        for k, other in enumerate(second):
            row.append(min(above[k] + (letter != other), above[k + 1] + 1, row[k] + 1))
    return row[-1]


for seed in range(int(sys.argv[1])):
    print([job(numbers(seed)) for job in (count_words, grow_tree, edit_distance)])
