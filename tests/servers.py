"""gitmem's servers, and the MCP SDK's own client for them."""

import json
import os
import threading
from contextlib import contextmanager
from typing import NamedTuple

import httpx2
import uvicorn
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from gitmem import Memory
from gitmem.mcp.server import make_server
from gitmem.mcp.tool import Connection
from gitmem.web.app import listen, make_app
from gitmem.web.site import Site, named_projects
from tests.repos import PROGRAM

ALL_TOOLSETS = ("--toolset", "tx", "--toolset", "session")


class Agent:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client
        self.called, self.heard = set(), []

    def tools(self):
        return self._portal.call(self.client.list_tools).tools

    def result(self, tool, /, **arguments):
        self.called.add(tool)
        result = self._portal.call(self.client.call_tool, tool, arguments)
        self.heard += [result.content[0].text, json.dumps(result.structured_content)]
        return result

    def call(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def refused(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.structured_content["error"]


@contextmanager
def connected(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Agent(portal, client)


def over_stdio(repo, *arguments, env=None, **options):
    server = StdioServerParameters(
        command=PROGRAM, args=["mcp", *arguments], cwd=repo.root, env=os.environ | (env or {})
    )
    return connected(server, **options)


def over_http(url, token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    http = httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False)
    return connected(streamable_http_client(f"{url}/mcp", http_client=http), **options)


def in_process(repo, token=None):
    """The same server without a process of its own, which takes a second to start."""

    def opener(_, on_notice):
        return Memory.open(repo.root, on_notice=on_notice, interface="mcp", token=token)

    return connected(
        make_server(opener, ("tx", "session", "wiki", "judge"), Connection(os.urandom(4).hex()))
    )


@contextmanager
def serving(repo, *arguments):
    """Gives what `gitmem serve` prints."""
    process = repo.start("serve", "--json", "--port", "0", *arguments)
    try:
        line = process.stdout.readline()
        assert line, process.stderr.read().decode()
        yield json.loads(line)
    finally:
        process.terminate()
        errors = process.communicate(timeout=30)[1].decode()
    assert "Traceback" not in errors, errors


class Server(NamedTuple):
    url: str
    site: Site

    @property
    def sign_in(self):
        return f"{self.url}/signin?key={self.site.key}"

    def client(self, token=None):
        """With a token, or else signed in as the owner."""
        headers = {"Authorization": f"Bearer {token}"} if token is not None else {}
        client = httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        if token is None:
            assert client.get(self.sign_in).status_code == 303
        return client


@contextmanager
def site_of(*repos, **settings):
    """The same server on a real port, in a thread: a process takes two seconds to start."""
    site = Site(projects=named_projects([repo.root for repo in repos]), **settings)
    listener = listen("127.0.0.1", 0)
    server = uvicorn.Server(uvicorn.Config(make_app(site), log_level="warning", ws="none"))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    try:
        yield Server(f"http://127.0.0.1:{listener.getsockname()[1]}", site)
    finally:
        server.should_exit = True
        thread.join()
