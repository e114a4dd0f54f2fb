"""A schedule that pulls its image again, and the alerts that reach a webhook."""

import json
import os
import re
from pathlib import Path

import pytest
import registry
from helpers import ROOT, api, ask_once, cli, eventually, tiny_bundle, write
from images import bare_image
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.blocks.webhook import Webhook
from serving import deployment, serving, start, webhook

from autocodabench.core.errors import InputError
from autocodabench.sandbox.docker.engine import connect
from deployments.notifying import notify_through
from flows.batch import batch


@pytest.fixture
def automations(prefect_server, sole_server_of_flows):
    """Other tests' batches share the server, and have regressions too."""
    yield lambda: api(prefect_server, "automations/filter")
    for each in api(prefect_server, "automations/filter"):
        eventually(lambda each=each: ask_once(prefect_server, f"automations/{each['id']}", "DELETE").is_success)


def heard(bodies, words):
    return eventually(lambda: [each["text"] for each in bodies if words in each.get("text", "")], 150)[0]


def test_a_schedule_follows_a_moved_tag_and_tells_of_the_regression(prefect_server, automations, tmp_path):
    tiny_bundle(results=True)
    env = os.environ | {"AUTOCODABENCH_PULL": "missing", "DOCKER_CONFIG": str(write("docker", {"config.json": "{}"}))}
    with registry.serving() as images, webhook() as (address, bodies):
        connect().images.get(bare_image()).tag(images.name)
        entry = {"name": "kept", "flow": "score", "bundle": "bundle", "submission": "bundle/solution"}
        write(".", {"nightly.yaml": json.dumps({"experiments": [entry | {"image": images.name}]})})
        batch("nightly.yaml")
        images.publish("amd64")  # the tag now means an image without Python
        CustomWebhookNotificationBlock(name="team", url=address, json_data={"text": "{{body}}"}).save(
            "team", overwrite=True
        )

        with serving("--schedule", "* * * * *", "nightly.yaml", "--notify", "team", env=env):
            id = deployment(prefect_server, "batch/scheduled-nightly")
            start(prefect_server, "batch", manifest="mislaid.yaml")
            assert "no such file" in heard(bodies, "mislaid: cannot run.")
            assert "/v2/runs/flow-run/" in heard(bodies, "kept: newly failing.")
            scheduled = api(prefect_server, f"deployments/{id}", method="GET")
            assert scheduled["global_concurrency_limit"]["limit"] == 1
        (row,) = json.loads(Path("runs/nightly/last_batch.json").read_text())["experiments"]
        assert row["why_run"] == "Changed: image." and row["status"] != "pass"

        run = api(prefect_server, f"deployments/{id}/create_flow_run")["id"]
        api(prefect_server, f"flow_runs/{run}/set_state", state={"type": "CRASHED"}, force=True)
        heard(bodies, "The scheduled batch crashed.")


def test_a_plain_webhook_and_the_trigger_in_the_docs(prefect_server, automations):
    trigger = json.loads(re.search(r"(?s)```json\n(.*?)```", (ROOT / "docs/ui.md").read_text())[1])
    with webhook() as (address, bodies), webhook() as (own_address, own_bodies):
        Webhook(url=address).save("plain", overwrite=True)
        notify_through("webhook/plain")
        notify_through("plain")
        assert len(automations()) == 2
        own = CustomWebhookNotificationBlock(name="own", url=own_address, json_data={"text": "{{body}}"})
        action = {"type": "send-notification", "body": "{{ event.payload.message }}"}
        action["block_document_id"] = str(own.save("own", overwrite=True))
        api(prefect_server, "automations/", name="by hand", trigger=trigger, actions=[action])

        def is_told():
            with pytest.raises(InputError):
                batch('it\'s "gone" {{ 1 + 1 }}.yaml')
            return bodies and own_bodies  # the server loads new automations in the background

        eventually(is_told)
        assert heard(bodies, 'it\'s "gone" {{ 1 + 1 }}: cannot run.') and heard(own_bodies, "cannot run.")


def test_an_unknown_block_is_refused_at_once(prefect_server):
    done = cli("serve", "--notify", "nobody")
    assert done.returncode == 2 and "no notification or webhook block" in done.stderr
