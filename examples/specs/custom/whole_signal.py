"""The trivial baseline, which any real method should beat."""


class Model:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return [{"start": 0, "end": len(readings)} for readings in X["readings"]]
