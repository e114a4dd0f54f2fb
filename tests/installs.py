"""The trial of an install outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import uv
from helpers import ROOT, api, eventually

UV = uv.find_uv_bin()


def an_install_outside_the_checkout_builds_a_zip_and_serves(source, prefect_server):
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, "env"], check=True)
    if source != "git":
        subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", "dist", ROOT], check=True)
    package = next(Path("dist").glob("*.whl")) if source != "git" else f"git+{ROOT.as_uri()}"
    pins = ["--constraints", ROOT / "requirements.txt"] if source != "git" else []
    subprocess.run([UV, "pip", "install", "--quiet", "--python", "env/bin/python", *pins, package], check=True)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    example, given = (["plan"], "plan.md") if source == "wheel" else (["spec", "images"], "images/spec.yaml")
    subprocess.run(["env/bin/autocodabench", "init", *example], check=True, env=env)
    for command in (["env/bin/autocodabench"], ["env/bin/python", "-m", "flows.run"]):
        force = ["--force"] if source != "wheel" else []
        built = json.loads(subprocess.check_output([*command, "build", given, "--json", *force], env=env))
        assert Path(built["zip_path"]).is_file()
    assert any(Path("env").rglob("agents/prompts/author.md")) and any(Path("env").rglob("recipe/Dockerfile"))
    if source != "wheel":  # one at a time: two that serve the same deployments would take each other's runs
        with subprocess.Popen(["env/bin/autocodabench", "serve"], stdout=subprocess.PIPE, text=True, env=env) as served:
            try:
                assert served.stdout.readline().startswith("Serving plan, build")
                eventually(
                    lambda: api(prefect_server, "deployments/name/build/local", method="GET").get("status") == "READY"
                )
            finally:
                served.terminate()
