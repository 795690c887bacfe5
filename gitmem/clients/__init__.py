"""The agent clients that gitmem supports. To add one, subclass `base.Client` and list it here."""

from importlib import import_module

from gitmem.clients.base import AGENTS_MD, Client

# Each is imported on demand, because a hook needs only its own.
CLIENTS = {
    "claude": "gitmem.clients.claude_code:ClaudeCode",
    "codex": "gitmem.clients.codex:Codex",
    "cursor": "gitmem.clients.cursor:Cursor",
    "gemini": "gitmem.clients.gemini_cli:GeminiCli",
    "copilot": "gitmem.clients.copilot:Copilot",
    "vscode": "gitmem.clients.vscode:VsCode",
    "opencode": "gitmem.clients.opencode:OpenCode",
}


def get_client(name: str) -> Client:
    module, class_name = CLIENTS[name].split(":")
    client: Client = getattr(import_module(module), class_name)(name)
    return client


def all_clients() -> list[Client]:
    return [get_client(name) for name in CLIENTS]


def client_known_as(name: str) -> Client:
    """Return the client with this name, here or in MCP. An unknown one loads only AGENTS.md."""
    for client in all_clients():
        if name == client.name or name.lower().startswith(client.mcp_names):
            return client
    return Client(name)


def instruction_paths() -> list[str]:
    """List every instruction file and rules folder that some client reads."""
    paths = [AGENTS_MD]
    for client in all_clients():
        paths += [*client.instruction_files, *client.opt_in_files, client.rules_folder]
    return list(dict.fromkeys(filter(None, paths)))


def always_on_front_matter(path: str) -> str:
    """Return the front matter that a new file with this name needs in order to be loaded."""
    for client in all_clients():
        if client.always_on_front_matter and path.endswith(client.rule_suffix):
            return f"---\n{client.always_on_front_matter}\n---\n"
    return ""


def session_variables() -> list[str]:
    """List the environment variables that may name the session, in order of precedence.

    Later clients come first: Codex inherits Claude Code's variable when that starts it.
    """
    return [client.session_variable for client in all_clients()[::-1] if client.session_variable]
