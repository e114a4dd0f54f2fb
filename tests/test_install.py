"""The product as a newcomer meets it: installed elsewhere, and by the README's own commands."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import uv
from helpers import ROOT, api, cli, eventually

UV = uv.find_uv_bin()


def test_the_readmes_commands_work(prefect_server):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "README.md").read_text())
    commands = [
        line for block in blocks for line in block.replace("\\\n", "").splitlines() if line.startswith("autocodabench ")
    ]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert len(commands) >= 8
    for command in commands:
        done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    targets = set(re.findall(r"(?m)^make (\w+)", "".join(blocks)))
    assert {"demo", "test"} <= targets <= set(re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text()))


def test_init_replaces_nothing():
    assert (cli("init", "manifest").returncode, Path("plans/wine.md").exists()) == (0, True)
    Path("manifest.yaml").write_text("mine")
    assert (cli("init", "manifest").returncode, Path("manifest.yaml").read_text()) == (2, "mine")


def test_the_docs_name_files_and_tests_that_exist():
    tests = "".join(path.read_text() for path in (ROOT / "tests").glob("test_*.py"))
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        text = page.read_text()
        assert [
            link for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text) if not (page.parent / link).exists()
        ] == []
        assert [name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}" not in tests] == []


@pytest.mark.parametrize(
    "source",
    [
        "wheel",
        pytest.param("git", marks=pytest.mark.acceptance),
        pytest.param("served wheel", marks=pytest.mark.acceptance),
    ],
)
def test_an_install_outside_the_checkout_builds_a_zip_and_serves(source, prefect_server):
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, "env"], check=True)
    if source != "git":
        subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", "dist", ROOT], check=True)
    package = next(Path("dist").glob("*.whl")) if source != "git" else f"git+{ROOT.as_uri()}"
    pins = ["--constraints", ROOT / "requirements.txt"] if source != "git" else []
    subprocess.run([UV, "pip", "install", "--quiet", "--python", "env/bin/python", *pins, package], check=True)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run(["env/bin/autocodabench", "init", "plan"], check=True, env=env)
    for command in (["env/bin/autocodabench"], ["env/bin/python", "-m", "flows.run"]):
        force = ["--force"] if source != "wheel" else []
        built = json.loads(subprocess.check_output([*command, "build", "plan.md", "--json", *force], env=env))
        assert Path(built["zip_path"]).is_file()
    assert any(Path("env").rglob("agents/prompts/author.md")) and any(Path("env").rglob("recipe/Dockerfile"))
    if source != "wheel":  # one at a time: two that serve the same deployments would take each other's runs
        with subprocess.Popen(["env/bin/autocodabench", "serve"], stdout=subprocess.PIPE, text=True, env=env) as served:
            try:
                assert served.stdout.readline().startswith("Serving build")
                eventually(
                    lambda: api(prefect_server, "deployments/name/build/local", method="GET").get("status") == "READY"
                )
            finally:
                served.terminate()
