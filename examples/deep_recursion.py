"""Up to Python 3.10 each Python call also takes C stack, so a raised recursion limit ends in a segfault.

See https://github.com/python/cpython/issues/96222.
"""

import sys

sys.setrecursionlimit(1_000_000)


def depth(nested):
    return 1 + depth(nested[0]) if nested else 0


tree = []
for _ in range(150_000):
    tree = [tree]

print("measuring a list nested 150,000 deep")
print("depth:", depth(tree))
