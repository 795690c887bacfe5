"""Recognising a command fix: a call fails, and a changed one does the same job.

A change of arguments alone is no fix. It is a mistyped path, or a narrower run of the tests.
"""

import re
import shlex
from collections.abc import Iterator, Sequence

from gitmem.capture.episodes import Change
from gitmem.model.text import one_line
from gitmem.shell.forms import Call, Form, common_start, head_of, is_flag

# These get past a safeguard. Later sessions must not be taught that without a person's say.
_OVERRIDE = re.compile(
    r"sudo|doas|-[fkyDF]|--yes|HUSKY=|CI=|.*(?i:force|verify|insecure|unsafe|danger|bypass|skip"
    r"|allow|ignore-|disable|no-gpg|no-check|break-system|unauthorized|auto-approve|-lock$|--hard).*"
)
# And these are safeguards themselves.
_PRECAUTION = re.compile(
    r"-n|--dry-?run|--check|--ff-only|--locked|--frozen.*|--immutable|--strict"
)
# What an error complains of: a word in quotes, a flag, a path, or the word after its last colon.
_NAMED = re.compile(
    r"""(?m)['"`‘“]([\w./:@-]+)['"`’”]|(?<![\w-])(--?[A-Za-z][\w-]*|[A-Z]+_[A-Z_]+\b)"""
    r"|([\w.-]+/[\w./-]+)|: ([\w:-]+)$|([\w.-]+): (?:command )?not found"
)
_LONGEST_WRAPPER, _SHOWN_WIDTH = 3, 140


def find_change(failed: Sequence[Call], worked: Sequence[Call], error: str) -> Change | None:
    """Return the change between two lines' calls that may have cleared an error, if any."""
    changes = []
    named = {word for found in _NAMED.findall(error) for word in found if word}
    for old in (call for call in failed if not _is_among(call, worked)):
        for new in (call for call in worked if not _is_among(call, failed)):
            if _is_less_careful(old, new):
                continue
            for form, advice, is_named in _differences(old, new, named):
                # What a command such as `cat` prints is no error of its own, unless it says so.
                if is_named or (old.is_acting and new.is_acting):
                    shown = {"failed": shown_as(old), "worked": shown_as(new)}
                    changes.append(Change(form=form, advice=advice, is_named=is_named, **shown))
    return max(changes, key=lambda change: change.is_named, default=None)


def shown_as(call: Call) -> str:
    """Return a call as a line, with … for a long text such as a commit's message."""
    words = ("…" if "\n" in word or len(word) > _SHOWN_WIDTH else word for word in call.words)
    quoted = (shlex.quote(word) if re.search(r"[\s|;&^]", word) else word for word in words)
    return one_line(" ".join([*call.variables, *quoted]), _SHOWN_WIDTH)


def _is_among(call: Call, others: Sequence[Call]) -> bool:
    return any(call[:3] == other[:3] for other in others)


def _is_less_careful(old: Call, new: Call) -> bool:
    before, after = ({call.words[0], *call.options} for call in (old, new))
    has_override = any(map(_OVERRIDE.fullmatch, after - before))
    return has_override or any(map(_PRECAUTION.fullmatch, before - after))


def _differences(old: Call, new: Call, named: set[str]) -> Iterator[tuple[Form, str, bool]]:
    """Yield the failing form, the advice, and whether the error names what changed."""
    if old.words[0] != new.words[0]:
        yield from _other_program(old, new, named)
    elif old.head != new.head and (old.options, old.folder) == (new.options, new.folder):
        yield from _other_subcommand(old, new, named)
    elif old.words == new.words and old.options == new.options and old.folder != new.folder:
        place = "the project's root" if new.folder == "." else f"`{new.folder}`"
        yield Form(old.head, folder=old.folder), f"in {place}", False
    else:
        yield from _other_options(old, new, named)


def _other_program(old: Call, new: Call, named: set[str]) -> Iterator[tuple[Form, str, bool]]:
    """Recognise a wrapper that was dropped or added, or a program that was replaced."""
    is_named = old.words[0] in named
    for length in range(1, _LONGEST_WRAPPER + 1):
        if _is_same_job(old.words[length:], new.words):
            # The wrapper may be missing, or may only lack this one program.
            inner = old.words[: length + 1]
            form = Form(inner[:1] if is_named and inner[-1] not in named else inner)
            yield form, f"without `{old.words[0]}`", is_named or inner[-1] in named
            return
        if _is_same_job(old.words, new.words[length:]):
            flags = [flag for flag in old.options if flag in named]
            form = Form(old.words[:1], flags) if is_named or flags else Form(old.head)
            yield form, f"with `{' '.join(new.words[:length])}` in front", is_named or bool(flags)
            return
    # `docker-compose up` and `docker compose up` differ in length.
    for length in (1, 2):
        if old.words[1:] == new.words[length:] and (is_named or old.words[1:]):
            form = Form(old.words[:1] if is_named else old.head)
            yield form, f"with `{' '.join(new.words[:length])}` for `{old.words[0]}`", is_named
            return


def _is_same_job(one: Sequence[str], other: Sequence[str]) -> bool:
    return bool(one) and one[:2] == other[:2] and head_of(one) == head_of(other)


def _other_subcommand(old: Call, new: Call, named: set[str]) -> Iterator[tuple[Form, str, bool]]:
    """Recognise `npm run test:unit` for `npm run tests`, if the error names the missing one."""
    pairs = enumerate(zip(old.head, new.head, strict=False))
    for place, (before, after) in [(n, pair) for n, pair in pairs if pair[0] != pair[1]][:1]:
        if before in named and old.words[place + 1 :] == new.words[place + 1 :]:
            # Seen once, it is only a wrong guess at a name.
            yield Form(old.head[: place + 1]), f"with `{after}` for `{before}`", False


def _other_options(old: Call, new: Call, named: set[str]) -> Iterator[tuple[Form, str, bool]]:
    """Recognise flags or variables that were dropped, added or replaced."""
    dropped = [option for option in old.options if option not in new.options]
    added = [option for option in new.options if option not in old.options]
    blamed = [option for option in dropped if option.rstrip("=") in named]
    arguments = [word for word in old.words[1:] if not is_flag(word)]
    has_same_arguments = set(arguments) <= set(new.words)
    if blamed and new.words[: len(old.head[:2])] == old.head[:2]:
        # Only subcommands that the working call has too can belong to the form.
        start = common_start([old.head, new.head])
        advice = f"without {_code(blamed)}"
        if len(added) == len(dropped) == 1:
            advice = f"with {_code(_with_values(new, added))} for {_code(blamed)}"
        yield Form(start, blamed), advice, True
    elif has_same_arguments and old.head[:2] == new.head[:2] and (added or dropped):
        about = [word for word in arguments if "/" in word and _is_named(word, named)]
        if added and any(is_flag(option) for option in dropped):
            advice = f"with {_code(_with_values(new, added, old))} for {_code(dropped)}"
            yield Form(old.head, dropped, added), advice, False
        elif added:
            is_named = any(option.rstrip("=") in named for option in added)
            advice = f"with {_code(_with_values(new, added, old))}"
            yield Form(old.head, about, added), advice, is_named
        else:
            yield Form(old.head, dropped), f"without {_code(dropped)}", False


def _is_named(path: str, named: set[str]) -> bool:
    ending = path.strip("./")
    return bool(ending) and any(name.endswith(ending) for name in named)


def _with_values(call: Call, options: Sequence[str], old: Call | None = None) -> list[str]:
    """Return these options as the call gives them. A flag's value is a word that `old` lacks."""
    words, found = [*call.variables, *call.words], []
    for number, word in enumerate(words):
        name = word.partition("=")[0]
        is_value = old and words[number - 1] in options and word not in old.words
        if name in options or f"{name}=" in options or (is_value and not is_flag(word)):
            found.append(word)
    return found


def _code(words: Sequence[str]) -> str:
    return f"`{one_line(' '.join(words), _SHOWN_WIDTH)}`"
