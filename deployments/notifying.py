"""The automations that pass a batch's regressions on to a notification block."""

from typing import Any

from prefect import get_client
from prefect.events.actions import CallWebhook, SendNotification
from prefect.events.schemas.automations import AutomationCore, EventTrigger

from autocodabench.core.errors import InputError
from autocodabench.core.text import listing
from tasks.alerts import REGRESSION_EVENT, RESOURCE_PREFIX

SCHEDULED_PREFIX = "scheduled-"
# Prefect's server ends a run as Crashed when its process dies, so that it could send no event itself.
_TRIGGERS: dict[str, dict[str, Any]] = {
    "regressions": {"expect": [REGRESSION_EVENT], "match": {"prefect.resource.id": f"{RESOURCE_PREFIX}*"}},
    "crashed schedules": {
        "expect": ["prefect.flow-run.Crashed"],
        "match": {"prefect.resource.id": "prefect.flow-run.*"},
        "match_related": [
            {"prefect.resource.role": "deployment", "prefect.resource.name": f"{SCHEDULED_PREFIX}*"},
            {"prefect.resource.role": "flow", "prefect.resource.name": "batch"},
        ],
    },
}
# What each says, as an expression that the server's Jinja evaluates.
_TEXTS = {"regressions": "event.payload.message", "crashed schedules": "'The scheduled batch crashed.'"}


def notify_through(block_name: str) -> None:
    """Create the automations, in place of this block's earlier ones. Those of other blocks stay."""
    block = _find_block(block_name)
    for kind, trigger in _TRIGGERS.items():
        name = f"AutoCodabench: {kind} to {_full_name(block)}"
        automation = AutomationCore(
            name=name,
            description="Made by `autocodabench serve --notify`.",
            trigger=EventTrigger(**trigger, for_each={"prefect.resource.id"}),
            actions=[_action(block, _TEXTS[kind])],
        )
        with get_client(sync_client=True) as client:
            for earlier in client.read_automations_by_name(name):
                client.delete_automation(earlier.id)
            client.create_automation(automation)


def _action(block: Any, text: str) -> CallWebhook | SendNotification:
    if _is_a_webhook(block):
        payload = '{"text": ' + _in_jinja(f"({text}) | tojson") + "}"
        return CallWebhook(block_document_id=block.id, payload=payload)
    subject = "AutoCodabench: {{ event.resource.name }} needs a look"
    return SendNotification(block_document_id=block.id, subject=subject, body=_in_jinja(text))


def _in_jinja(expression: str) -> str:
    return "{{ " + expression + " }}"


def _find_block(given: str) -> Any:
    with get_client(sync_client=True) as client:
        blocks = client.read_block_documents(include_secrets=False)
    usable = [block for block in blocks if _is_a_webhook(block) or _notifies(block)]
    named = [block for block in usable if given.strip() in (block.name, _full_name(block))]
    if len(named) == 1:
        return named[0]
    if named:
        raise InputError(f"--notify {given} could mean {listing(map(_full_name, named))}. Give one of those.")
    raise InputError(
        f"--notify {given}: the server has no notification or webhook block of that name. It has:"
        f" {listing(map(_full_name, usable))}. Make one in the UI, under Blocks."
    )


def _notifies(block: Any) -> bool:
    return bool(block.block_schema) and "notify" in block.block_schema.capabilities


def _is_a_webhook(block: Any) -> bool:
    return bool(block.block_type.slug == "webhook")


def _full_name(block: Any) -> str:
    return f"{block.block_type.slug}/{block.name}"
