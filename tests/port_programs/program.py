from textwrap import dedent


class Program:
    """Old code that sets `result`. It finds X, y2, y3 (labels), yr (targets) and some new rows, Z."""

    def __init__(self, year, code, *, tolerance=1e-9, caveat=False):
        self.year = year  # of the libraries that it ran with; None if it needs a GPU
        self.code = dedent(code).strip() + "\n"
        self.tolerance = tolerance
        self.caveat = caveat  # whether its port must carry one. Its results must then really differ.
