"""An outside agent's experiment, and its long tools."""

import asyncio
import json
import os
import sys

from experiments import DESCRIPTION, EVALUATOR, idea, problem
from mcp import Client, StdioServerParameters

SLOW = "import time\n" + EVALUATOR.replace(
    "    return {", "    time.sleep(json.load(open(path)).get('wait', 0))\n    return {"
)


def test_an_agent_experiments_sees_progress_and_can_cancel():
    opening = {"problem": str(problem(SLOW)), "hypothesis": str(idea()), "time_limit": "30m"}

    async def session():
        command = {"command": sys.executable, "args": ["-m", "flows.run", "mcp"], "env": dict(os.environ)}
        async with Client(StdioServerParameters(**command, cwd=os.getcwd())) as client:

            async def use(tool, arguments=None, **options):
                return (await client.call_tool(f"autocodabench_{tool}", arguments or {}, **options)).content[0].text

            assert 0 < len(client.instructions) <= 2048
            assert "Find x." in await use("open_approach", opening)
            assert json.loads(await use("submit", {"candidate": {"description": DESCRIPTION, "x": 4}}))["score"] == 4
            assert "of 1800 s are left" in await use("time")
            progress = asyncio.Queue()

            async def on_progress(seconds, *_):
                progress.put_nowait(seconds)

            slow = {"candidate": {"description": DESCRIPTION, "x": 9, "wait": 999}}
            waiting = asyncio.create_task(use("submit", slow, progress_callback=on_progress))
            assert await progress.get() < await progress.get()
            waiting.cancel()
            await asyncio.wait([waiting])
            assert "No approach is open" in await use("best")
            await use("open_approach", opening)
            assert json.loads(await use("best"))["code_git_hash"]
            return json.loads(await use("end_approach", {"closing_words": "Enough."}))

    result = asyncio.run(asyncio.wait_for(session(), 240))
    assert (result["status"], result["best"]["score"], result["ranking"][0]["closing_words"]) == ("pass", 4, "Enough.")
