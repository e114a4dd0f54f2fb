"""The baseline. X is a data frame of the inputs, and y is a list of the targets."""

from statistics import mean


class Model:
    """A burst lasts from the first high reading to the last."""

    def fit(self, X, y):
        inside = [mean(X["readings"].iloc[row][burst["start"] : burst["end"]]) for row, burst in enumerate(y)]
        self.threshold = 0.6 * mean(inside)

    def predict(self, X):
        return [self.burst_in(readings) for readings in X["readings"]]

    def burst_in(self, readings):
        high = [step for step, reading in enumerate(readings) if reading > self.threshold] or [0]
        return {"start": high[0], "end": high[-1] + 1}
