"""Each command is declared once: its request's fields, its flags and its flow's parameters agree."""

import importlib
import inspect
import re
import subprocess
import sys
import typing

import pytest
import typer
import yaml
from helpers import ROOT, cli, write

from autocodabench.batch.request import BatchRequest
from autocodabench.commands import COMMANDS, IN_MANIFESTS
from autocodabench.procedures.request import SandboxRequest
from flows import flow_named
from flows.run import app

EACH = pytest.mark.parametrize("name", COMMANDS)
ONLY_IN_THE_FORM = {"plan_text"}
ONLY_ON_THE_COMMAND_LINE = {"format", "json", "debug"}


class Built(Exception):
    """Ends a flow as soon as it has made its request."""


def unusual_value(field, annotation):
    return {str: f"some-{field}", int: 3, bool: True, dict[str, str]: {"A": "b"}}.get(annotation) or typing.get_args(
        annotation
    )[-1]


@EACH
def test_flags_parameters_and_fields_agree(name):
    request = COMMANDS[name].request
    flags = {each.name for each in typer.main.get_command(app).get_command(None, name).params}
    parameters = inspect.signature(flow_named(name).fn).parameters
    assert request.command == name == flow_named(name).name
    assert flags - ONLY_ON_THE_COMMAND_LINE == set(request.model_fields)
    assert set(parameters) - ONLY_IN_THE_FORM == {request.flow_names.get(each, each) for each in request.model_fields}
    for field, declared in request.model_fields.items():
        default = parameters[request.flow_names.get(field, field)].default
        assert declared.is_required() or default == declared.default or (default is None and not declared.default)


@EACH
def test_every_parameter_reaches_the_request_and_has_help_in_the_form(name, monkeypatch):
    kind, flow = COMMANDS[name].request, flow_named(name)
    request = kind(**{field: unusual_value(field, each.annotation) for field, each in kind.model_fields.items()})

    def stop_at_once(made, _):
        raise Built(made)

    module = importlib.import_module(flow.fn.__module__)
    monkeypatch.setattr(module, "earlier_result" if hasattr(module, "earlier_result") else "session", stop_at_once)
    with pytest.raises(Built) as built:
        flow.fn(**request.flow_parameters())
    assert built.value.args[0] == request
    assert set(re.findall(r"(?m)^ +(\w+): ", flow.fn.__doc__)) == set(inspect.signature(flow.fn).parameters)


def test_a_batch_hands_every_shared_option_to_its_experiments():
    shared = {field: unusual_value(field, each.annotation) for field, each in SandboxRequest.model_fields.items()}
    shared |= {"memory": "1g", "out": "", "force": False}
    write(".", {"m.yaml": "experiments:\n- {flow: check, bundle: b}", "b/competition.yaml": ""})
    (experiment,) = BatchRequest(manifest="m.yaml", **shared).experiments
    assert experiment.request.model_dump(include=set(shared)) | {"out": ""} == shared


def test_every_flow_is_in_the_api_and_in_the_pool():
    from autocodabench import api

    assert set(api.__all__) == {*COMMANDS, "RunFailed"}
    assert all(getattr(api, name) is flow_named(name) for name in COMMANDS)
    deployed = yaml.safe_load((ROOT / "deployments/prefect.yaml").read_text())["deployments"]
    pairs = {(each["entrypoint"].rpartition(".")[2], each["name"]) for each in deployed}
    assert pairs >= {(name, "cpu") for name in IN_MANIFESTS}
    assert pairs >= {(name, "gpu") for name in IN_MANIFESTS if "gpu" in COMMANDS[name].request.model_fields}


def test_help_lists_every_command_and_imports_no_request():
    code = (
        "import atexit, sys; atexit.register(lambda: print('pydantic' in sys.modules)); import flows.run as r; r.main()"
    )
    listed = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True).stdout
    assert all(f"\n  {name} " in listed for name in COMMANDS) and listed.endswith("False\n")
    assert "--extra-env K=V" in cli("score", "--help").stdout
