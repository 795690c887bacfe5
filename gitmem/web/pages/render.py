"""Rendering Jinja templates, with their filters and URL builder."""

from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from gitmem.model.dates import iso, now
from gitmem.model.text import count, detail_start, one_line
from gitmem.web.pages.markdown import Resolver, to_html, to_plain
from gitmem.web.site import Visitor

_UNITS = {"year": 365 * 86400, "month": 30 * 86400, "day": 86400, "hour": 3600, "minute": 60}


def render(
    visitor: Visitor | None, template: str, status: int = 200, **values: Any
) -> HTMLResponse:
    url = partial(url_for, visitor)

    def cite(kind: str, name: str) -> tuple[str, str] | None:
        return (url("/memory", id=name), name) if kind == "learning" else None

    resolve: Resolver = values.pop("resolve", cite)
    shared = {"visitor": visitor, "url": url, "markdown": partial(to_html, resolve=resolve)}
    text = _TEMPLATES.get_template(f"{template}.html").render(shared | values)
    return HTMLResponse(text.encode("utf-8", "replace"), status)


def url_for(visitor: Visitor | None, path: str, name: str = "", /, **query: Any) -> str:
    """Build a URL in the visitor's project. `name` fills the `{}` in `path`."""
    if visitor and visitor.project != next(iter(visitor.site.projects)):
        query = {"project": visitor.project} | query
    encoded = urlencode({k: v for k, v in query.items() if v}, doseq=True, errors="replace")
    path = path.replace("{}", quote(name, safe="", errors="replace"))
    return f"{path}?{encoded}" if encoded else path


def ago(moment: datetime) -> str:
    seconds = (now() - moment).total_seconds()
    for unit, length in _UNITS.items():
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now" if seconds > -60 else iso(moment)[:10]


_TEMPLATES = Environment(
    loader=PackageLoader("gitmem.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"ago": ago, "iso": iso, "plain": to_plain, "line": one_line}
_TEMPLATES.filters |= {"counted": count, "number": "{:,}".format, "score": "{:.2f}".format}
_TEMPLATES.globals["beyond_summary"] = detail_start
