import pytest
from helpers import MODEL, ids, outcome, tiny_bundle, write

from flows.score import score

pytestmark = pytest.mark.usefixtures("prefect_server")


@pytest.mark.parametrize(("line", "is_old"), [("print 'loaded'", True), ("1 / 0", False)])
def test_score_suggests_reformat_for_old_code_alone(line, is_old):
    result = outcome(score, tiny_bundle(), write("s", {"model.py": line + MODEL}))
    assert result.status == "fail"
    assert ("autocodabench reformat" in result.error, "old-code" in ids(result)) == (is_old, is_old)
