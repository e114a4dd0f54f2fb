def overwritten():
    x = 100
    squares = [x * x for x in range(4) if x != 3]
    return x, squares


def in_a_loop():
    seen = []
    for i in range(2):
        pairs = [i + j for i, j in [(5, 6)] for k in (7, 8)]
        seen.append((i, k))
    return seen, pairs


def not_from_a_generator():
    x = 1
    sum(x for x in range(5))
    return x


def as_a_target():
    table = {}
    table[x] = [x for x in (1, 2)]
    return table


[last for last in "abc"]
print overwritten(), in_a_loop(), not_from_a_generator(), as_a_target(), last
