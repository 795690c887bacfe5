"""Find candidate learnings in commit messages: `Learning:` lines, reverts and fixes."""

import re
from collections.abc import Iterable, Iterator

from gitmem.git.reader import Commit
from gitmem.mining import prose
from gitmem.mining.candidates import Candidate
from gitmem.mining.vocabulary import Vocabulary
from gitmem.model import limits
from gitmem.model.secrets import redact
from gitmem.model.text import one_line, without_controls

_MAX_BODY = 6000
_PASSAGE_CHARACTERS = 340
_LIKELY = 0.55
_SUBJECT_WORDS = 4
_HALF_LIFE_SECONDS = 10 * 365 * 86_400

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
_GUESS = re.compile(r"\b(?:at first|thought|suspected|wrongly blamed)\b", re.IGNORECASE)
_REVERT = re.compile(r'(?:revert(?:s|ed|ing)?|back(?:ed)? out|roll ?back(?= "))\b[: ]*', re.I)
_REAPPLY = re.compile(r'reapply "|reland\b', re.IGNORECASE)
_REVERTED_COMMIT = re.compile(
    r"This (?:partially )?reverts\s+commit\s+([0-9a-f]{7,64})(?:\s+\(.{0,500}\))?"
    r"(?:,\s+reversing\s+changes\s+made\s+to\s+\w+)?[.,]?"
    r"|This reverts merge request !\d+\.?"
)
_POSTPONED = re.compile(r"\b(?:for now|temporar\w+|until|re-?land\w*)\b", re.IGNORECASE)
_EFFECT = re.compile(
    r"\b(?:cause[sd]|causing|led to|prevent(?:s|ed|ing)|stop(?:s|ped)|incompatible)\b"
)
_FEATURE = re.compile(r"(?:feat|add|implement|introduce|refactor|test|document|chore)", re.I)
_DECORATION = re.compile(r"^(?:fix|bugfix|hotfix)(?:\([^)]*\))?!?: *|\s*\(#\d+\)$|\.$", re.I)


def candidates_in(commits: Iterable[Commit], vocabulary: Vocabulary) -> Iterator[Candidate]:
    """Yield the candidates in commits. Children must come first, so that reverts are known."""
    undone: set[str] = set()
    later: set[int] = set()
    for commit in commits:
        message = commit.message.replace("\r\n", "\n").strip()
        subject, _, body = message.partition("\n")
        names = (commit.id[:10], commit.id[:7], subject)
        if not undone.isdisjoint(names):
            undone.difference_update(names)
            continue
        is_revert = _REVERT.match(subject) or _REVERTED_COMMIT.search(body)
        if is_revert:
            named = filter(None, _REVERTED_COMMIT.findall(body))
            ids = [id[:10] if len(id) >= 10 else id[:7] for id in named]
            undone.update(ids or re.findall(r'"(.+)"', subject))
        if _BOT.search(commit.author) or _BY_GITMEM.match(body):
            continue
        # Where the author has said what was learned, a guess would only repeat it.
        if stated := list(_from_learning_lines(commit, message)):
            yield from stated
            continue
        text = _TRAILER.sub("", _REVERTED_COMMIT.sub("", body[:_MAX_BODY]))
        title = _DECORATION.sub("", subject[:_MAX_BODY])
        if _REVERT.match(subject):
            found = _from_revert(commit, title, text, later)
        else:
            found = _from_fix(commit, subject[:_MAX_BODY], text, vocabulary)
        later.add(_change_key(title))
        # Check the whole message: a secret that was cut short would not be recognised.
        if found and redact(message) == message and len(found.summary) <= limits.SUMMARY_CHARACTERS:
            weight = 0.5 ** ((vocabulary.newest - commit.authored) / _HALF_LIFE_SECONDS)
            detail = without_controls(_TRAILER.sub("", _REVERTED_COMMIT.sub("", body))).strip()
            detail = "\n\n".join(filter(None, [detail, found.detail]))
            yield found._replace(score=found.score * weight, detail=detail)


def _change_key(title: str) -> int:
    """Hash what a subject changes, so that a change which comes back is known."""
    return hash(frozenset(prose.words_of(_REAPPLY.sub("", title))))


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
        if len(text.split()) < 3 or len(prose.words_of(text)) < 2 or redact(text) != text:
            continue
        summary = one_line(without_controls(text), limits.SUMMARY_CHARACTERS)
        parts = [] if summary == one_line(text) else [text]
        if found.start() and is_quotable:
            parts.append(f"From the commit “{subject[:500]}”.")
        detail = without_controls("\n\n".join(parts)).strip()
        score = 0.85 + 0.15 * prose.strength(summary)
        yield Candidate("learning", summary, summary, detail, score, commit.id, True)


def _from_revert(commit: Commit, title: str, body: str, later: set[int]) -> Candidate | None:
    what, reason = _REVERT.sub("", title, 1).strip(), ""
    if quoted := re.fullmatch(r'"(.+)"(.*)', what):
        what, reason = _DECORATION.sub("", quoted[1]), quoted[2].strip(" :,-–—()")
    elif parts := re.fullmatch(
        r"(.+?)(?:,? (?=because |due to |since )|[:,;] (?=it )| - )(.+)", what
    ):
        what, reason = parts.groups()
    # A change that came back was not wrong, and a second revert brings one back.
    if _REVERT.match(what) or _change_key(what) in later:
        return None
    harms = [one for one in prose.sentences_of(f"{reason}\n\n{body}") if _tells_harm(one)]
    if not harms:
        return None
    passage = max(harms, key=prose.strength)
    words = prose.words_of(prose.REFERENCE.sub("", passage)) - prose.words_of(what)
    if len(words) < 2:
        return None
    summary = prose.as_summary(f'Reverted "{what}"' if quoted or reason else title, passage)
    is_likely = len(words) >= 6 and not _POSTPONED.search(body)
    score = 0.45 + 0.2 * is_likely + 0.2 * prose.strength(passage)
    return Candidate("revert", summary, summary, "", score, commit.id, is_likely)


def _tells_harm(sentence: str) -> bool:
    """Return whether a sentence says what a change did, and not what its author did or plans."""
    text = prose.without_code(sentence)
    has_harm = prose.HARM.search(text) or _EFFECT.search(text)
    return bool(has_harm) and not re.search(r"\b(?:I|[Ww]e)\b", text)


def _from_fix(commit: Commit, subject: str, body: str, vocabulary: Vocabulary) -> Candidate | None:
    says_fix = prose.FIX.search(subject) or prose.HARM.search(subject)
    is_routine = _ROUTINE.search(subject) and not prose.HARM.search(subject)
    if is_routine or not says_fix or (_FEATURE.match(subject) and not prose.FIX.search(subject)):
        return None
    title, sentences = _DECORATION.sub("", subject), prose.sentences_of(body)
    facts = [one for one in sentences if prose.is_standing_fact(one)]
    scores = {one: _worth(one, title, vocabulary) for one in facts}
    causes = [at for at, one in enumerate(sentences) if _gives_cause(one)]
    passage = max(scores, key=scores.__getitem__, default="")
    score = scores.get(passage, 0)
    if score < _LIKELY and causes:
        best = max(causes, key=lambda at: prose.strength(sentences[at]))
        passage = prose.passage_at(sentences, best, _PASSAGE_CHARACTERS)
        score = 0.2 + 0.2 * prose.strength(passage)
    elif not score and _gives_cause(title):
        title, passage, score = "", title, 0.2
    if not score or len(prose.words_of(f"{title} {passage}")) < 5:
        return None
    others = vocabulary.other_fixes(commit)
    again = f"Similar fixes: {', '.join(id[:10] for id in others[:5])}." if others else ""
    lead = title[:1].upper() + title[1:] if title.partition(" ")[0].isalpha() else title
    summary = prose.as_summary(lead if prose.words_of(title) else "", passage)
    return Candidate(
        "fix", passage, summary, again, score + 0.1 * bool(others), commit.id, score >= _LIKELY
    )


def _worth(fact: str, title: str, vocabulary: Vocabulary) -> float:
    """Score a fact. One about the world outside can trip the next change too, wherever that is."""
    if vocabulary.starts_with_a_verb(fact):
        return 0
    names, words = vocabulary.outside_names(fact), prose.words_of(fact)
    repeats_title = len(words & prose.words_of(title)) / (len(words) or 1)
    subject = " ".join(prose.without_code(fact).split()[:_SUBJECT_WORDS])
    # "The Windows job" is a part of the project.
    is_subject = bool(vocabulary.outside_names(subject)) and not subject.startswith("The ")
    outside = 0.1 * bool(names) + 0.25 * is_subject + 0.05 * any(map(vocabulary.is_platform, names))
    return 0.3 + outside + 0.1 * prose.strength(fact) - 0.3 * repeats_title


def _gives_cause(sentence: str) -> bool:
    has_cause = prose.CAUSE.search(sentence) and not _GUESS.search(sentence)
    return bool(has_cause) and len(prose.words_of(sentence)) >= 3
