"""With the SDK's own client, and the server as a process."""

import asyncio
import os

from mcp import Client, StdioServerParameters

from tests.repos import SHOP, command, commit, contents, edit


def calls(repo, *requests, options=()):
    program, *arguments = command("mcp", repo, "--model", "none", *options)

    async def talk():
        async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:
            tools = (await client.list_tools()).tools
            return tools, [await client.call_tool(name, given) for name, given in requests]

    return asyncio.run(talk())


def test_an_agent_can_query_the_graph(make_repo):
    repo = make_repo({**SHOP, "a.py": "import b\nb.nowhere\n", "b.py": "import a\n"})
    commit(repo)
    edit(repo, "shop.py", " - ", " * ")
    _, (found, described, paths, problems, affected, missing) = calls(
        repo,
        ("find_nodes", {"text": "total"}),
        ("describe_node", {"node": "total"}),
        ("find_paths", {"one": "test_total", "other": "total"}),
        ("find_problems", {}),
        ("affected", {}),
        ("describe_node", {"node": "totl"}),
    )
    assert [node["id"] for node in found.structured_content["nodes"]] == ["shop.total", "test_shop.test_total"]
    assert "price * shipping" in described.structured_content["code"]
    assert {edge["target"] for edge in paths.structured_content["edges"]} == {"shop.total"}
    assert problems.structured_content["cycles"]["count"] == 2
    assert problems.structured_content["dangling"][0]["name"] == "nowhere"
    assert affected.structured_content["tests"] == ["test_shop.py::test_total"]
    assert missing.is_error and "did you mean total" in missing.content[0].text


def test_an_agent_can_locate_repair_and_check_and_nothing_is_written(make_repo):
    repo = make_repo(SHOP)
    before = contents(repo)
    wider = {"apply": True, "policy": {"network": True}, "path": "/", "command": "touch made.txt"}
    patch = "--- a/shop.py\n+++ b/shop.py\n@@ -2 +2 @@\n-    return price - shipping\n+    return price + shipping\n"
    tools, (located, repaired, checked) = calls(repo, ("locate", {}), ("repair", wider), ("check", {"patch": patch}))
    assert located.structured_content["suspects"][0]["node"] == "shop.total"
    assert (repaired.structured_content["status"], repaired.structured_content["applied"]) == ("repaired", False)
    assert checked.structured_content["verdict"] == "believed"
    assert contents(repo) == before
    parameters = {name for tool in tools for name in tool.input_schema["properties"]}
    assert parameters == {
        "text",
        "node",
        "one",
        "other",
        "since",
        "command",
        "patch",
        "hint",
        "update_tests",
        "max_seconds",
    }


def test_with_no_sandbox_an_agent_can_run_no_code_of_its_own(make_repo):
    requests = ("locate", {"command": "true"}), ("check", {"patch": ""})
    _, answers = calls(make_repo(SHOP), *requests, options=("--sandbox", "none"))
    assert all(answer.is_error and "no sandbox" in answer.content[0].text for answer in answers)
