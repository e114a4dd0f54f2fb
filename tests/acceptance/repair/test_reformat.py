from pathlib import Path

import pytest
from helpers import TUMOURS, write
from port_table import SUBMISSIONS

from autocodabench.sandbox.docker.engine import connect
from autocodabench.sandbox.docker.image_build import build_image
from flows.reformat import reformat

pytestmark = pytest.mark.usefixtures("prefect_server")


def test_keras_ports_hold_in_a_tensorflow_image(sandbox):
    image = build_image(connect(), ["tensorflow-cpu"])
    code = (SUBMISSIONS / "legacy-keras/submission/model.py").read_text()
    assert (
        reformat(str(TUMOURS), str(SUBMISSIONS / "legacy-keras/submission"), image=image).scores["balanced_accuracy"]
        > 0.9
    )
    result = reformat(
        str(TUMOURS), str(write("both", {"model.py": f"from keras.preprocessing import text\n{code}"})), image=image
    )
    ported = Path(result.final_attempt_dir, "submitted_model.py").read_text()
    assert "from tensorflow.keras.preprocessing import text" in ported and "tf.keras.optimizers.Adam(" in ported
