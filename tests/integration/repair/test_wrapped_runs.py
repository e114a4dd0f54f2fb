"""Each wrapper predicts what its author's own run does, row for row."""

import json

from helpers import TUMOURS, write
from wrappings import BAYES, DOUBTED, EXACT, wrapped

from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.protocol import Mount, Program

RUN_ALL = """
import importlib, json, os, runpy, sys
import numpy as np

def inside(folder, action):
    sys.path.insert(0, folder)
    try:
        return np.ravel(action()).astype(int).tolist()
    except Exception as error:
        return repr(error)
    finally:
        sys.path.remove(folder)
        for name, module in list(sys.modules.items()):
            if (getattr(module, "__file__", None) or "").startswith(folder):
                del sys.modules[name]

def through_wrapper():
    X, T = (np.loadtxt(f"/data/X_{part}.csv", delimiter=",") for part in ("train", "test"))
    return importlib.import_module("model").Model().fit(X, np.loadtxt("/data/y_train.csv", dtype=int)).predict(T)

results = {}
for name, script in json.load(open("/code/cases.json")).items():
    os.chdir("/data")
    own = script and inside(f"/code/{name}/own", lambda: runpy.run_path(f"/code/{name}/own/{script}", run_name="__main__")["p"])
    os.chdir("/")
    results[name] = own, inside(f"/code/{name}/wrapped", through_wrapper)
print(json.dumps(results))
"""
BACKWARDS = f"{BAYES}class Mine:\n    def fit(self, X, y): self.nb = GaussianNB().fit(X, y)\n    def predict(self, X): return self.nb.predict_proba(X)[:, ::-1]"


def test_wrappers_predict_as_their_authors_do(sandbox):
    doubted = {f"doubted {name}": files for name, (files, _) in DOUBTED.items()}
    cases = EXACT | doubted | {"backwards": {"mine.py": BACKWARDS}}
    scripts = {name: list(files)[-1] if name in EXACT else None for name, files in cases.items()}
    code = {"run.py": RUN_ALL, "cases.json": json.dumps(scripts)}
    for name, files in cases.items():
        code |= {f"{name}/own/{file}": text.encode() for file, text in files.items()}
        code |= {f"{name}/wrapped/{file}": content for file, content in wrapped(files)[1].files.items()}
    mounts = [Mount(write("code", code), "/code"), Mount(TUMOURS / "input_data", "/data")]
    ran = sandbox.run(Program(OUR_IMAGE, ["python3", "/code/run.py"], mounts))
    assert ran.ok, ran.stderr
    results = json.loads(ran.stdout.splitlines()[-1])
    assert {name: results[name] for name in EXACT if results[name][0] != results[name][1]} == {}
    assert {name: got for name, (_, got) in results.items() if name != "backwards" and isinstance(got, str)} == {}
    assert "not in the order of the sorted classes" in results["backwards"][1]
