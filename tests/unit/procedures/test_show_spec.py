"""The spec command, and where a plan, a spec and their table are looked for."""

import json
import os
from pathlib import Path

import pytest
from builds import PLANS
from helpers import cli, ids, write

from autocodabench.core.errors import InputError
from autocodabench.procedures.build import needs_answers
from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.pasted import plan_path
from autocodabench.procedures.show_spec import show_spec
from autocodabench.procedures.understanding import Given
from autocodabench.report.html import as_html
from autocodabench.report.markdown import as_markdown
from autocodabench.report.terminal import as_text

SPEC = """spec: 1
title: Loans
task: classification
data:
  source: ../tables/loans.csv
  target: paid
  hidden: [officer]
metrics: [{name: accuracy}]
"""
TABLE = "officer,amount,paid\nann,5,0\n"


def shown(path, out="", data=""):
    return show_spec(Given(str(path), data), "", out, as_html)


def test_the_command_needs_no_docker_and_its_status_tells_of_questions(tmp_path):
    env = os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    done = cli("spec", PLANS / "tumours.md", "--json", env=env)
    assert (done.returncode, json.loads(done.stdout)["spec"]["task"]) == (0, "classification")
    write(".", {"bad.yaml": SPEC.replace("hidden", "hiden")})
    done = cli("spec", "bad.yaml", "--json", env=env)
    (question,) = json.loads(done.stdout)["questions"]
    assert (done.returncode, question["line"]) == (1, 7) and "hidden" in question["suggestion"]
    assert cli("spec", "absent.md").returncode == 2
    assert "metrics" in json.loads(cli("spec", "--schema").stdout)["required"]
    assert not Path("runs").exists()


def test_every_view_opens_with_what_was_understood():
    result = shown(write(".", {"specs/s.yaml": SPEC, "tables/loans.csv": TABLE}) / "specs/s.yaml")
    understood = {each.topic: (each.text, each.line) for each in result.understood}
    assert understood["Hidden columns"] == ("officer", 7) and understood["Test set"] == ("20%", None)
    assert (result.status, result.findings) == ("pass", [])
    for view in (as_text(result), as_markdown(result), as_html(result)):
        assert view.index("Understood") < view.index("line 7") < view.index("Defaults chosen")


def test_a_column_that_the_table_lacks_is_warned_of():
    write(".", {"specs/s.yaml": SPEC.replace("[officer]", "[oficer]"), "tables/loans.csv": TABLE})
    result = shown("specs/s.yaml")
    assert ids(result, "warning") == {"data"} and "'officer'" in result.findings[0].message


def test_a_spec_may_name_any_path_and_a_plan_may_not():
    plan = (PLANS / "penguins.md").read_text().replace("penguins.csv", "../tables/loans.csv")
    write(".", {"in/s.yaml": SPEC, "in/p.md": plan, "tables/loans.csv": TABLE})
    data = Given("in/s.yaml").reading.spec.data
    assert Given("in/s.yaml").table(data).samefile("tables/loans.csv")
    with pytest.raises(InputError, match="is not in"):
        Given("in/p.md").table(data)


def test_a_stored_spec_reaches_its_table_until_that_moves():
    write(".", {"in/s.yaml": SPEC, "tables/loans.csv": TABLE})
    stored = shown("in/s.yaml", out="deep/run").spec_path
    assert shown(stored).findings == [] and BuildRequest(plan=stored).folder == Path("deep/run").absolute()
    Path("tables").rename("moved")
    assert "--data" in shown(stored).findings[0].message
    assert shown(stored, data="moved").findings == []


def test_no_file_of_the_users_is_written_over():
    write(".", {"in/s.yaml": SPEC, "own/specs/competition_spec.yaml": "mine"})
    assert Path(shown("in/s.yaml", out="own").spec_path).name == "completed_spec.yaml"
    assert Path("own/specs/competition_spec.yaml").read_text() == "mine"
    stored = Path(shown("in/s.yaml", out="run").spec_path)
    stored.write_text(SPEC)
    with pytest.raises(InputError, match="edited by hand"):
        shown("in/s.yaml", out="run")
    assert stored.read_text() == SPEC


def test_a_run_folder_gives_whichever_was_edited_last():
    plan = write("run", {"implementation_plan.md": (PLANS / "tumours.md").read_bytes()}) / "implementation_plan.md"
    os.utime(plan, (1, 1))
    stored = Path(shown("run", out="run").spec_path)
    assert Given("run").file == plan
    stored.write_text(SPEC)
    assert Given("run").file == stored
    os.utime(stored, (0, 0))
    assert Given("run").file == plan
    plan.unlink()
    assert Given("run").file == stored


def test_a_pasted_spec_is_a_spec_and_its_faults_go_to_no_model():
    request = BuildRequest(plan=plan_path("", SPEC + "colour: red\n"), model="openai:any")
    assert request.plan_file.name == "loans.yaml" and request.given.reading.questions
    assert not needs_answers(request, request.given.reading)
