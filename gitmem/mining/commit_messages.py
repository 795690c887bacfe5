"""Find candidate learnings in commit messages: `Learning:` lines, reverts and fixes."""

import re
from collections.abc import Iterable, Iterator

from gitmem.git.reader import Commit
from gitmem.mining import prose
from gitmem.mining.candidates import Candidate
from gitmem.model.secrets import redact
from gitmem.model.text import one_line

_MAX_BODY = 6000
_PASSAGE_CHARACTERS = 340

_BOT = re.compile(r"\[bot\]|[-_ ]bot\b|^bot\b|dependabot|renovate|greenkeeper|github-actions", re.I)
# The body of a commit that gitmem made.
_BY_GITMEM = re.compile(r"\s*[a-z]+ L-[0-9A-Za-z]{4,}\b")
_ROUTINE = re.compile(
    r"^(?:docs?|style|release|(?:chore|build|fix)\((?:deps|release|docs?)[^)]*\))!?:"
    r"|^(?:[\w()-]+: )?(?:bump|release v?\d|prepare (?:for )?(?:release|v?\d)|version \d|v?\d+\.\d+"
    r"|merge (?:branch|pull|remote)|wip\b|fixup!|squash!|(?:re)?format(?:ting)?(?: code| with|$)"
    r"|(?:update|upgrade) (?:dep\w+|\S+ (?:from \S+ )?to v?\d)|(?:run|apply) (?:black|ruff|\w*fmt))"
    r"|\b(?:typos?|spelling|grammar|lint(?:er|ing)?|eslint|flake8|pylint|clippy|prettier|changelog"
    r"|readme|docstrings?|code style|reformat\w*)\b"
    r"|\bfix\w* (?:code )?(?:formatting|whitespace|indentation|style|comments?|docs?)\b(?! [a-z])",
    re.IGNORECASE,
)
_TRAILER = re.compile(
    r"^(?!root-cause)(?:[A-Za-z]+(?:-[A-Za-z]+)+|cc|link|refs?|see|ticket|pr): .*"
    r"|^(?:fix(?:es|ed)?|close[sd]?|resolve[sd]?|reverts|bug|issue):? "
    r"(?:\S*[#/]\S+|[A-Z]+-\d+|\d+|[0-9a-f]{7,} \(.*)\W*$"
    r"|^\(cherry picked from .*|^.{0,4}Generated with .*",
    re.IGNORECASE | re.MULTILINE,
)
_LEARNING = re.compile(
    r"^[ \t]*(?:[-*] )?(?:learning|lesson(?: learn(?:ed|t))?):[ \t]*"
    # It runs on to a blank line, a list item or the next trailer.
    r"(.*(?:\n(?![ \t]*(?:[-*] |[\w-]+: |lesson learn|$)).*)*)",
    re.IGNORECASE | re.MULTILINE,
)
_LIST_OF_LEARNINGS = re.compile(
    r"^(?:learnings?|lessons?(?: learn(?:ed|t))?):[ \t]*\n+((?:[-* \t].*\n?)+)",
    re.IGNORECASE | re.MULTILINE,
)
_INDENTED = re.compile(r"\n+((?:[ \t]+\S.*\n?|[-*] .*\n?)+)")
_SEVERE = re.compile(r"\b(?:crash|hang|deadlock|leak|segfault|corrupt)", re.IGNORECASE)
_GUESS = re.compile(r"\b(?:at first|thought|suspected|wrongly blamed)\b", re.IGNORECASE)
_REVERT = re.compile(r'(?:revert(?:s|ed|ing)?|back(?:ed)? out|roll ?back(?= "))\b[: ]*', re.I)
_REAPPLY = re.compile(r'reapply "|reland\b', re.IGNORECASE)
_REVERTED_COMMIT = re.compile(
    r"This (?:partially )?reverts\s+commit\s+([0-9a-f]{7,64})(?:\s+\(.{0,500}\))?"
    r"(?:,\s+reversing\s+changes\s+made\s+to\s+\w+)?[.,]?"
)
_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix\w*|prevent\w*|avoid\w*|correct|repair|mend|resolve[sd]?|work ?around"
    r"|guard|stop|handle|don't|do not|no longer)\b",
    re.IGNORECASE,
)
_FEATURE = re.compile(r"(?:feat|add|implement|introduce|refactor|test|document|chore)", re.I)
_MECHANISM = re.compile(
    r"\b(?:when|whenever|while|if|before|after|without|until|assum\w+|instead of|but|never|not)\b"
    r"|n't\b",
    re.IGNORECASE,
)
_DECORATION = re.compile(r"^(?:fix|bugfix|hotfix)(?:\([^)]*\))?!?: *|\s*\(#\d+\)$|\.$", re.I)


def candidates_in(commits: Iterable[Commit]) -> Iterator[Candidate]:
    """Yield the candidates in commits. Children must come first, so that reverts are known."""
    undone: set[str] = set()
    for commit in commits:
        message = commit.message.replace("\r\n", "\n").strip()
        subject, _, body = message.partition("\n")
        names = (commit.id[:10], commit.id[:7], subject)
        if not undone.isdisjoint(names):
            undone.difference_update(names)
            continue
        is_revert = _REVERT.match(subject) or _REVERTED_COMMIT.search(body)
        if is_revert:
            ids = [id[:10] if len(id) >= 10 else id[:7] for id in _REVERTED_COMMIT.findall(body)]
            undone.update(ids or re.findall(r'"(.+)"', subject))
        if _BOT.search(commit.author) or _BY_GITMEM.match(body):
            continue
        # Where the author has said what was learned, a guess would only repeat it.
        if stated := list(_from_learning_lines(commit, message)):
            yield from stated
            continue
        text = _TRAILER.sub("", _REVERTED_COMMIT.sub("", body[:_MAX_BODY]))
        parse = _from_revert if is_revert else _from_fix
        found = parse(commit, subject[:_MAX_BODY], text)
        # Check the whole message: a secret that was cut short would not be recognised.
        if found and redact(message) == message:
            yield found


def _from_learning_lines(commit: Commit, message: str) -> Iterator[Candidate]:
    subject = message.partition("\n")[0]
    is_quotable = redact(subject) == subject
    message = _LIST_OF_LEARNINGS.sub(
        lambda m: re.sub(r"(?m)^[ \t]?[-*] ", "Learning: ", m[1]), message
    )
    for found in _LEARNING.finditer(message):
        # In a subject, "learning:" in lower case names a part of the project.
        if found.start() == 0 and message[0].islower():
            continue
        text = _TRAILER.sub("", f" {found[1]}")
        if text.rstrip().endswith(":") and (more := _INDENTED.match(message, found.end())):
            text += f"\n\n{more[1]}"
        if len(text.split()) < 3 or prose.substance(text) < 2 or redact(text) != text:
            continue
        summary = prose.as_summary(text)
        parts = [] if summary == one_line(text) else [text]
        if found.start() and is_quotable:
            parts.append(f"From the commit “{subject[:500]}”.")
        detail = prose.as_detail("\n\n".join(parts))
        score = 0.85 + 0.15 * prose.strength(summary)
        yield Candidate("learning", summary, summary, detail, score, commit.id)


def _from_revert(commit: Commit, subject: str, body: str) -> Candidate | None:
    what, reason, layers = _DECORATION.sub("", subject), "", 0
    while found := _REVERT.match(what) or _REAPPLY.match(what):
        layers += 1 if found.re is _REVERT else 2
        what = what[len(found[0].removesuffix('"')) :].strip()
        if quoted := re.fullmatch(r'"(.+)"(.*)', what):
            what, reason = quoted[1], reason or quoted[2].strip(" :,-–—()")
    # An even number of reverts puts the change back.
    if layers and layers % 2 == 0:
        return None
    if not reason and '"' not in subject:
        what, *rest = re.split(
            r",? (?=because |due to |since )|[:,;] (?=it )| - ", what, maxsplit=1
        )
        reason = "".join(rest)
    sentences = prose.sentences_of(f"{reason}\n\n{body}")
    reasons = [at for at, sentence in enumerate(sentences) if prose.substance(sentence) >= 2]
    if not reasons:
        return None
    best = max(reasons, key=lambda at: prose.strength(sentences[at]))
    passage = prose.passage_at(sentences, best, _PASSAGE_CHARACTERS)
    explains = prose.CAUSE.search(passage) or prose.HARM.search(passage)
    if prose.substance(passage) < (2 if explains and prose.substance(what) else 5):
        return None
    # "Revert button now asks first" undoes nothing.
    if not (explains or '"' in subject or _REVERTED_COMMIT.search(commit.message)):
        return None
    lead = f'Reverted "{one_line(what, 140)}"' if layers else one_line(what, 140)
    joint = " " if re.match("because |due to |since ", passage) else ": "
    summary = prose.as_summary(f"{lead}{joint}{passage}" if what else passage)
    score = 0.5 + 0.4 * prose.strength(passage)
    return Candidate("revert", summary, summary, prose.as_detail(body), score, commit.id)


def _from_fix(commit: Commit, subject: str, body: str) -> Candidate | None:
    title = _DECORATION.sub("", subject)
    is_routine = _ROUTINE.search(subject) and not _SEVERE.search(subject)
    if is_routine or not (body.strip() or prose.CAUSE.search(title)):
        return None
    if _FEATURE.match(subject) and not _FIX.search(subject):
        return None
    says_fix = bool(_FIX.search(subject) or prose.HARM.search(subject))
    sentences = prose.sentences_of(body)
    causes = [at for at, sentence in enumerate(sentences) if _explains(sentence, says_fix)]
    if causes:
        best = max(causes, key=lambda at: prose.strength(sentences[at]))
        passage = prose.passage_at(sentences, best, _PASSAGE_CHARACTERS)
        text = f"{one_line(title, 140)}: {passage}" if prose.substance(title) else passage
    elif says_fix and (cause := prose.CAUSE.search(title)):
        if prose.substance(title[cause.end() :]) < 3:
            return None
        text = title
    else:
        return None
    if prose.substance(text) < 5:
        return None
    summary = prose.as_summary(text[0].upper() + text[1:] if text.split()[0].isalpha() else text)
    score = (0.4 if says_fix else 0.25) + 0.45 * prose.strength(summary)
    return Candidate("fix", summary, summary, prose.as_detail(body), score, commit.id)


def _explains(sentence: str, says_fix: bool) -> bool:
    """Return whether a sentence explains a bug. Outside a fix, it needs a cause and a harm."""
    if _GUESS.search(sentence):
        return False
    if prose.CAUSE.search(sentence):
        return bool(says_fix or prose.HARM.search(sentence)) and prose.substance(sentence) >= 3
    shows_how = says_fix and prose.HARM.search(sentence) and _MECHANISM.search(sentence)
    return bool(shows_how) and prose.substance(sentence) >= 5
