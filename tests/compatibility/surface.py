"""Every name that a user's program can depend on, each with its parts."""

import inspect
import re

import click

import gitmem
from gitmem.cli.main import gitmem as program
from gitmem.mcp import compat_tools, default_tools, wiki_tools
from gitmem.model.schemas import schema
from gitmem.web.app import make_app
from gitmem.web.site import Site


def public_surface():
    return dict(
        sorted([*_python(), *_commands(program, "gitmem"), *_tools(), *_routes(), *_files()])
    )


def _python():
    for name in gitmem.__all__:
        thing = getattr(gitmem, name)
        own = [cls for cls in getattr(thing, "__mro__", ()) if cls.__module__.startswith("gitmem")]
        members = {m for cls in own for m in (*vars(cls), *inspect.get_annotations(cls))}
        members = sorted(member for member in members if member[0] != "_")
        yield f"python {name}", members
        for member in members:
            if inspect.isroutine(method := getattr(thing, member, None)):
                yield f"python {name}.{member}()", list(_parameters(method))


def _parameters(method):
    """One that can be given by its place has its number. One that can be left out has `=`."""
    given = [one for one in inspect.signature(method).parameters.values() if one.name != "self"]
    for number, one in enumerate(given):
        if one.kind == one.POSITIONAL_OR_KEYWORD:
            yield f"{number}:{one.name}"
        yield {one.VAR_KEYWORD: "**", one.VAR_POSITIONAL: "*"}.get(one.kind, one.name)
        if one.default is not one.empty:
            yield f"{one.name}="


def _commands(command, name):
    parts = []
    for one in (one for one in command.params if isinstance(one, click.Option)):
        parts += (flag + "=" * (not one.is_flag) for flag in (*one.opts, *one.secondary_opts))
        parts += (f"{one.opts[-1]}={choice}" for choice in getattr(one.type, "choices", ()))
    yield name, parts
    if isinstance(command, click.Group):
        context = click.Context(command)
        for inner in command.list_commands(context):
            yield from _commands(command.get_command(context, inner), f"{name} {inner}")


def _tools():
    compatible = (compat_tools.TX_TOOLS, compat_tools.SESSION_TOOLS)
    for toolset in (default_tools.TOOLS, *compatible, wiki_tools.TOOLS):
        for tool in toolset:
            yield f"mcp {tool.name}", list(_fields(tool.schema))


def _routes():
    described = make_app(Site(projects={})).openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            parts = [
                f"?{one['name']}" for one in route.get("parameters", ()) if one["in"] == "query"
            ]
            for name in re.findall(r"schemas/([\w-]+)", str(route.get("requestBody"))):
                parts += _fields(described["components"]["schemas"][name])
            yield f"rest {method.upper()} {path}", parts


def _files():
    yield "file learning", list(_fields(schema("learning")))
    yield "file config", list(_fields(schema("config")["properties"]["gitmem"]))


def _fields(rules):
    for name, rule in rules.get("properties", {}).items():
        yield from (name, *(f"{name}={choice}" for choice in rule.get("enum", ())))
        yield from (f"{name}.{inner}" for inner in _fields(rule))
