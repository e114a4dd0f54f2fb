"""What every role gets from its model's server, on loopback."""

import itertools
import os
import threading
from pathlib import Path

import pytest
from scripted import Raw, call, scripted, stopped_by

from autocodabench.agents.conversation import Assistant, Conversation
from autocodabench.agents.faults import ModelGaveUp
from autocodabench.agents.gateway.requests import ROUTES, Notices
from autocodabench.agents.provider import Provider, load_model
from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.settings import settings
from autocodabench.procedures.inputs import take_keys_from_env_file

OPENAI, ANTHROPIC = "openai:gpt-4o", "anthropic:claude-sonnet-4-5"
TOO_LONG = Raw(400, {"error": {"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8 maximum"}})


def look(at: int) -> str:
    """Look."""
    return "page " * 200


def talk(model):
    provider = Provider(model, Path("usage.json"), threading.Event())
    conversation = Conversation(Assistant(provider, Path("."), lambda name, work: work()), "role", "Work.", [look])
    conversation.say("Begin.")
    return conversation, provider


def test_caching_is_asked_for(monkeypatch):
    with scripted(monkeypatch, []) as heard:
        talk(ANTHROPIC)[0].turn()
    assert '"cache_control"' in heard[0]


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC])
@pytest.mark.parametrize(
    ("turn", "advice", "is_final"),
    [
        (stopped_by("length", "max_tokens"), "AUTOCODABENCH_OUTPUT_TOKENS", False),
        (stopped_by("length", "max_tokens", [call("look", at=1)]), "AUTOCODABENCH_OUTPUT_TOKENS", False),
        (stopped_by("content_filter", "refusal"), "another --model", True),
        (TOO_LONG, "AUTOCODABENCH_CONTEXT_TOKENS", False),
    ],
)
def test_an_answer_that_is_not_whole_names_what_mends_it(model, turn, advice, is_final, monkeypatch):
    with scripted(monkeypatch, [turn]) as heard, pytest.raises(ModelGaveUp, match=advice):
        conversation, provider = talk(model)
        conversation.turn()
    assert (len(heard), provider.usage.limit_reached, Path("role.jsonl").exists()) == (1, not is_final, False)


def test_a_full_window_is_met_by_leaving_out_old_answers(monkeypatch):
    with scripted(monkeypatch, [*([call("look", at=n)] for n in range(5)), TOO_LONG, "Done."]) as heard:
        conversation, provider = talk(ANTHROPIC)
        while conversation.turn():
            pass
    assert len(heard[-1]) < len(heard[-2]) and not provider.usage.limit_reached


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw(429, {"error": {"code": "insufficient_quota", "type": "insufficient_quota", "message": "No."}}), "quota"),
        (Raw(400, {"error": {"message": '"auto" tool choice requires --enable-auto-tool-choice'}}), "allow tool calls"),
        (Raw(200, {"welcome": "to another server"}), "does not answer properly"),
    ],
)
def test_a_fault_of_the_server_is_sent_once_and_is_the_machines(answer, cause, monkeypatch):
    with scripted(monkeypatch, itertools.repeat(answer)) as heard, pytest.raises(MachineError, match=cause):
        talk(OPENAI)[0].turn()
    assert len(heard) == 1


def test_an_unknown_model_can_be_given_a_price_and_ollama_gets_a_warning(monkeypatch):
    warnings = []
    monkeypatch.setattr("autocodabench.agents.provider.log.warning", lambda text, *_: warnings.append(text))
    monkeypatch.setenv("AUTOCODABENCH_PRICE", "2, 10")
    with scripted(monkeypatch, []):
        conversation, provider = talk("ollama:my-own")
        conversation.turn()
    assert provider.usage.cost == 0.003 and "OLLAMA_CONTEXT_LENGTH" in warnings[0]
    monkeypatch.setenv("AUTOCODABENCH_PRICE", "cheap")
    with pytest.raises(InputError, match="AUTOCODABENCH_PRICE"):
        settings()


@pytest.mark.parametrize(
    ("model", "name"),
    [("google:gemini", "GEMINI_API_KEY"), ("huggingface:a/b", "HF_TOKEN"), ("bedrock:a", "AWS_REGION")],
)
def test_any_providers_key_comes_from_the_env_file(model, name, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    Path(".env").write_text(f"{name}=mine\nPREFECT_API_KEY=other\nPATH=/nowhere\n")
    take_keys_from_env_file(model)
    assert os.environ == {name: "mine"}


def test_a_missing_library_is_named():
    with pytest.raises(MachineError, match=r"pydantic-ai-slim\[groq\]"):
        load_model("groq:llama")


def test_a_notice_keeps_its_place_in_an_agents_conversation():
    notices, route = Notices(), ROUTES["/messages"]

    def sent(count, texts):
        turns = [{"role": "user", "content": str(number)} for number in range(count)]
        return "".join(each["content"] for each in notices.added_to({"messages": turns}, route, texts)["messages"])

    assert [sent(1, []), sent(3, ["a"]), sent(5, ["b", "a"]), sent(7, ["b", "a"])] == [
        "0",
        "012a",
        "012a34b",
        "012a34b56",
    ]
