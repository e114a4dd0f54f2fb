"""RAMP's submissions, called as its workflows call them."""

from pathlib import PurePosixPath

from autocodabench.repair.interface import Interface
from autocodabench.repair.running import Modules
from autocodabench.repair.wrapping.candidates import RAMP_FACTORY, Candidate, classes_in
from autocodabench.repair.wrapping.writing import Program

_CLASSES = {("classifier.py", "Classifier"), ("regressor.py", "Regressor")}


def is_ramps(model: Candidate) -> bool:
    return model.name == RAMP_FACTORY or (PurePosixPath(model.file).name, model.name) in _CLASSES


def extractor_beside(model: Candidate, modules: Modules) -> Candidate | None:
    file = str(PurePosixPath(model.file).with_name("feature_extractor.py"))
    found = [each for each in classes_in(modules) if (each.file, each.name) == (file, "FeatureExtractor")]
    return found[0] if found and model.kind == "class" else None


def ramp_program(model: Candidate, extractor: Candidate | None, interface: Interface) -> Program:
    """An extractor gets a data frame, and a classifier is scored by its probabilities, never by `predict`."""
    program = Program(needs={(model.file, model.name)})
    table = "X" if model.kind == "factory" else "as_array(X)"
    if extractor:
        program.needs.add((extractor.file, extractor.name))
        program.fit.append(f"self.extractor = own({extractor.file!r}).{extractor.name}()")
        program.fit += ["self.extractor.fit(as_frame(X), as_array(y))"] if "fit" in extractor.methods else []
        table = "self.extractor.transform(as_frame(X))"
    program.fit += [
        f"features = {table}",
        f"self.model_ = own({model.file!r}).{model.name}()",
        f"self.model_.{model.method_for('fit')}(features, as_array(y))",
        "self.targets_ = y",
    ]
    usual = model.method_for("predict_proba" if interface.wants_probabilities else "predict")
    if model.name != "Regressor" and interface.has_classes:
        program.predict += [
            'if hasattr(self.model_, "predict_proba"):',
            f"    return self.model_.predict_proba({table})",
        ]
    program.predict.append(f"return self.model_.{usual}({table})")
    return program
