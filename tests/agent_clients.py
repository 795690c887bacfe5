"""Run the real agent clients, headless and in a scratch home, against a scripted model."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.scripted_model import ScriptedModel

# Each reads its prompt from standard input, and asks before nothing.
_ARGUMENTS = {
    "claude": ["-p", "--allowedTools=Bash,Read,Edit,Write,mcp__gitmem"],
    "codex": ["exec", "--trust", "--dangerously-bypass-hook-trust", "--sandbox=danger-full-access"],
    "gemini": ["--approval-mode=yolo"],
    "copilot": ["--silent", "--allow-all"],
    "opencode": ["run"],
}
_RESUME = {
    "claude": ["--continue"],
    "codex": ["resume", "--last", "-"],
    "gemini": ["--resume=latest"],
    "copilot": ["--continue"],
    "opencode": ["--continue"],
}
CLIENTS = tuple(_ARGUMENTS)

_CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
# Wait for MCP servers before the first request.
mcp_optional_startup_grace_ms = 30000
features = {{ plugins = false, apps = false, daemon_auto_start = false }}

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
"""
_GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


def client_environment(name: str, home: Path, model: ScriptedModel) -> dict[str, str]:
    """Write a client's settings into `home`, and give the whole environment to run it in."""
    folder = home / f".{name}"
    folder.mkdir(parents=True, exist_ok=True)
    common = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        # The model refuses to be a proxy, so nothing leaves the machine.
        "HTTPS_PROXY": model.url,
        "NO_PROXY": "127.0.0.1,localhost",
    }
    if name == "claude":
        (folder / "settings.json").write_text(json.dumps({"enableAllProjectMcpServers": True}))
        return common | {
            "CLAUDE_CONFIG_DIR": str(folder),
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
    if name == "codex":
        (folder / "config.toml").write_text(_CODEX_CONFIG.format(url=model.url))
        return common | {"CODEX_HOME": str(folder), "SCRIPTED_API_KEY": "dummy"}
    if name == "gemini":
        (folder / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
        return common | {
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_MODEL": "gemini-2.5-pro",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
    if name == "opencode":
        options = {"baseURL": f"{model.url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        settings = {"model": "s/m", "provider": {"s": provider}, "enabled_providers": ["s"]}
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return common | {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings | {"permission": "allow"}),
            **{f"OPENCODE_DISABLE_{feature}": "true" for feature in off},
            # It waits for npm to fetch its plugin types, which no plugin here needs.
            "npm_config_offline": "true",
        }
    return common | {
        "COPILOT_HOME": str(folder),
        "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "gpt-4.1",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        # Exactly this value also trusts the folder.
        "COPILOT_ALLOW_ALL": "true",
    }


def run_client(
    name: str,
    repo_folder: Path,
    home: Path,
    model: ScriptedModel,
    prompt: str,
    *,
    resume: bool = False,
    arguments: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
    timeout: float = 120,
) -> subprocess.CompletedProcess[str]:
    """Answer one prompt, with the project's hooks and MCP servers trusted."""
    program = shutil.which(name)
    if program is None:
        raise FileNotFoundError(f"{name} is not on PATH")
    return subprocess.run(
        [program, *_ARGUMENTS[name], *arguments, *(_RESUME[name] if resume else [])],
        cwd=repo_folder,
        env={**client_environment(name, home, model), **(environment or {})},
        input=prompt,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )
