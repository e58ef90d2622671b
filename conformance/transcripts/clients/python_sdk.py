"""Drives the official Python SDK. The arguments are the target as JSON, and the names of scenes."""

import asyncio
import json
import sys
from contextlib import suppress

from mcp import ClientSession, McpError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

URI = "corpus://readme"
updated = asyncio.Event()


async def ignore(*_):
    pass


async def tour(session):
    await session.send_ping()
    page = await session.list_tools()
    await session.list_tools(params=types.PaginatedRequestParams(cursor=page.nextCursor))
    await session.call_tool("add", {"a": 2.0, "b": 3.5})
    await asyncio.gather(*(session.call_tool("echo", {"text": text}) for text in ["one", "naïve 日本語 🙂"]))
    await session.call_tool("media")
    await session.set_logging_level("debug")
    await session.call_tool("count", progress_callback=ignore)
    await session.call_tool("fail")
    await session.call_tool("add", {"a": "two"})
    with suppress(McpError):
        await session.call_tool("absent")
    with suppress(McpError):
        await session.read_resource("corpus://weather/Atlantis")
    await session.list_resources()
    await session.list_resource_templates()
    await session.read_resource("corpus://pixel")
    await session.list_prompts()
    await session.get_prompt("visit", {"city": "Lima"})
    await session.complete(types.PromptReference(type="ref/prompt", name="visit"), {"name": "city", "value": "Li"})


async def subscription(session):
    await session.subscribe_resource(URI)
    await session.call_tool("touch")
    await updated.wait()
    await session.unsubscribe_resource(URI)


async def questions(session):
    for name in ["confirm", "consult", "locate"]:
        await session.call_tool(name)


async def on_message(message):
    if isinstance(getattr(message, "root", None), types.ResourceUpdatedNotification):
        updated.set()


async def on_elicit(*_):
    return types.ElicitResult(action="accept", content={"sure": False})


async def on_sample(*_):
    content = types.TextContent(type="text", text="Keep it plain")
    return types.CreateMessageResult(role="assistant", content=content, model="scripted")


async def on_roots(_):
    return types.ListRootsResult(roots=[types.Root(uri="file:///project")])


async def main(target, *scenes):
    transport = streamable_http_client(target["url"]) if "url" in target else stdio_client(StdioServerParameters(**target))
    async with transport as (read, write, *_):
        callbacks = dict(elicitation_callback=on_elicit, sampling_callback=on_sample, list_roots_callback=on_roots)
        async with ClientSession(read, write, message_handler=on_message, **callbacks) as session:
            await session.initialize()
            for scene in scenes:
                await globals()[scene](session)


asyncio.run(main(json.loads(sys.argv[1]), *sys.argv[2:]))
