"""python python.py stdio|http"""
import socket
import sys

import uvicorn
from mcp.server.fastmcp import FastMCP

server = FastMCP("python", log_level="ERROR")


@server.tool()
def add(a: float, b: float) -> float:
    """Add two numbers"""
    return a + b


@server.resource("page://home")
def home() -> str:
    return "Home"


@server.prompt()
def greet() -> str:
    return "Say hello"


if sys.argv[1] == "stdio":
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
