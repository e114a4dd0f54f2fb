"""Any command as experimenter, and its way to the model."""

import itertools
import json
import textwrap
import time
from pathlib import Path

import pytest
from experiments import PRELUDE, idea, problem, reports
from helpers import eventually, outcome, write
from scripted import KEY, Raw, scripted

from autocodabench.core.errors import MachineError
from autocodabench.experiments.notes import add_note
from flows.approach import approach

pytestmark = pytest.mark.usefixtures("prefect_server")
CLIENT = """
import urllib.error, urllib.request

def ask(path, **request):
    body = json.dumps({"model": "costly", "messages": [{"role": "user", "content": "Hello"}], **request}).encode()
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-beta": "new"}
    try:
        return urllib.request.urlopen(urllib.request.Request(os.environ["OPENAI_BASE_URL"] + path, body, headers))
    except urllib.error.HTTPError as error:
        return error
"""


def run_agent(code, **options):
    data = write("data", {"agent.py": PRELUDE + CLIENT + textwrap.dedent(code)})
    return outcome(approach, problem(), idea(), "5m", id="me", agent="python3 /data/agent.py", data=data, **options)


def test_an_agent_gets_the_brief_and_mcp_tools_and_may_say_that_it_is_done():
    code = """
    def use(tool, **arguments):
        return {"id": tool, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}

    brief = sys.stdin.read()
    if "Submissions so far: 0" in brief:
        asked = [{"id": 0, "method": "initialize", "params": {}}, {"method": "notifications/initialized"}, {"id": 1, "method": "tools/list"}]
        asked += [use("submit", candidate={"description": DESCRIPTION, "x": 5}), use("submit", candidate={}), use("best"), use("time")]
        server = subprocess.run([sys.executable, "eval/eureka_mcp.py"], input="\\n".join(map(json.dumps, asked)), text=True, stdout=subprocess.PIPE, env={})
        report([brief, [json.loads(line)["result"] for line in server.stdout.splitlines()], ask("/messages").read().decode()])
    print("Five is the most.")
    """
    result = run_agent(code)
    ((brief, (_, listed, graded, refused, best, clock), no_model),) = reports(result.approach_dir)
    assert "Find x." in brief and "Try numbers" in brief and "--model" in no_model
    assert [each["name"] for each in listed["tools"]] == ["submit", "best", "time"]
    assert [json.loads(each["content"][0]["text"])["score"] for each in (graded, best)] == [5, 5]
    assert refused["isError"] and "Remaining" in clock["content"][0]["text"]
    (standing,) = result.ranking
    assert (standing.iterations, standing.failures, standing.closing_words) == (2, [], "Five is the most.")
    assert "Five is the most." in Path(result.run_dir, "report.html").read_text()


def chat_chunk(text):
    return {"choices": [{"delta": {"content": text}}]}


STREAMS = {
    "/messages": [
        {"type": "message_start", "message": {"usage": {"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 1}}},
        {"type": "content_block_delta", "delta": {"text": KEY}},
        {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 100}},
    ],
    "/chat/completions": [chat_chunk("a"), chat_chunk(KEY), {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}],
    "/responses": [
        {"type": "response.created", "response": {"usage": None}},
        {"type": "response.output_text.delta", "delta": KEY},
        {"type": "response.completed", "response": {"usage": {"input_tokens": 1000, "output_tokens": 100}}},
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("model", "path"),
    [
        ("anthropic:claude-sonnet-4-5", "/messages"),
        ("openai:gpt-4o", "/chat/completions"),
        ("openai:gpt-4o", "/responses"),
    ],
)
def test_an_agents_calls_are_streamed_counted_and_limited_and_it_never_sees_the_key(model, path, monkeypatch):
    def stream():
        yield STREAMS[path][0]
        eventually(lambda: Path("runs/problem-me/approach_details/me/has-read").exists())
        add_note(Path("runs/problem-me"), "Try seven.")
        yield from STREAMS[path][1:]

    code = f"""
    answer = ask({path!r}, stream=True, input="Hello", tools=[{{"type": "web_search"}}, {{"type": "function"}}])
    first = answer.readline()
    (HOME / "has-read").touch()
    report([(first + answer.read()).decode(), dict(os.environ), ask("/files").status])
    score(1)
    ask({path!r}, stream=True, input="Hello").read()
    ask({path!r}, input="Hello")
    time.sleep(999)
    """
    monkeypatch.setenv("AUTOCODABENCH_MAX_REQUESTS", "2")
    with scripted(monkeypatch, [Raw(200, stream()), Raw(200, STREAMS[path])]) as heard:
        result = run_agent(code, model=model)
    ((streamed, environment, other_path),) = reports(result.approach_dir)
    assert "[key]" in streamed and KEY not in streamed + json.dumps(environment) and other_path == 404
    assert heard.paths == [f"/v1{path}"] * 2 and KEY in json.dumps(heard.headers[0])
    first = json.loads(heard[0])
    assert (first["model"], first["tools"]) == (model.partition(":")[2], [{"type": "function"}])
    assert "Try seven." in heard[1] and "Try seven." not in heard[0]
    assert (result.usage.input_tokens, result.usage.output_tokens, result.usage.limit_reached) == (2000, 200, True)
    assert (result.ranking[0].tokens, result.ranking[0].cost) == (2200, result.usage.cost) and result.usage.cost > 0
    assert "AUTOCODABENCH_MAX_REQUESTS" in result.ranking[0].ended
    assert "(submission 1; 1,100 tokens, $0.00" in Path(result.approach_dir, "experiment_log.md").read_text()


@pytest.mark.parametrize(("status", "cause"), [(401, "refuses the key"), (500, "failed or refused")])
def test_a_servers_fault_is_not_the_experiments(status, cause, monkeypatch):
    with scripted(monkeypatch, itertools.repeat(status)), pytest.raises(MachineError, match=cause) as raised:
        run_agent("sys.exit(ask('/messages').status)", model="anthropic:claude-sonnet-4-5")
    assert KEY not in str(raised.value)


def test_an_answer_that_is_abandoned_is_not_waited_for_and_is_not_free(monkeypatch):
    def endless():
        yield chat_chunk("x" * 300)
        time.sleep(600)

    with scripted(monkeypatch, [Raw(200, endless())]):
        code = "ask('/chat/completions', stream=True).readline(); score(1)"
        result = run_agent(code, model="openai:gpt-4o", max_iterations=1)
    assert (result.usage.requests, result.usage.output_tokens) == (1, 100)
