"""The properties of impact, for any learning and any history."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem import Lesson, MemoryConfig, MemoryEntry
from gitmem.model.dates import iso
from gitmem.model.entry import IMPORTANCES, SEVERITIES, TYPES
from gitmem.model.event import KINDS, POSITIVE, PROMOTION_KINDS, SHOWN, Event
from gitmem.scoring.impact import compute_score

# Each example replays a whole history several times.
replayed = settings(max_examples=100)

ID, BIRTH, CONFIG = "L-0000000001", datetime(2026, 1, 1, tzinfo=UTC), MemoryConfig()
DETAIL = "Without journal_mode=WAL, two workers deadlock on the first write."

entries = st.builds(
    MemoryEntry,
    id=st.just(ID),
    created=st.just(BIRTH),
    summary=st.sampled_from(["Be careful", "Set `pool_size` to 20"]),
    detail=st.sampled_from(["", "Or else", DETAIL]),
    type=st.sampled_from(TYPES),
    importance=st.sampled_from(IMPORTANCES),
    tags=st.sampled_from([(), ("db",)]),
    files=st.sampled_from([(), ("src/**",)]),
    lesson=st.none() | st.builds(Lesson, severity=st.sampled_from(SEVERITIES)),
)
specific = entries.map(lambda entry: replace(entry, detail=DETAIL, tags=("db",)))


def event(kind, day, session, nonce="z", task=""):
    return Event(iso(BIRTH + timedelta(days=day)), str(nonce), kind, ID, str(session), task)


def histories(kinds=KINDS):
    one = st.builds(
        event,
        st.sampled_from(kinds),
        st.integers(0, 100),
        st.integers(0, 30),
        st.integers(0, 999),
        st.sampled_from(["", "a", "b"]),
    )
    return st.lists(one, max_size=60)


def standing(entry, events=(), today=0, config=CONFIG):
    """In a tier that is active every day."""
    days = [iso(BIRTH + timedelta(days=day))[:10] for day in range(today + 1)]
    return compute_score(entry, events, days, config)


def impact(*args, **options):
    return standing(*args, **options).impact


@given(entries)
def test_a_new_learning_starts_by_its_quality_and_importance(entry):
    assert 0.40 <= impact(entry) <= 0.55
    plain = replace(entry, lesson=None, tags=(), importance="low")
    assert impact(plain) < impact(replace(plain, tags=("db",)))
    assert impact(plain) < impact(replace(plain, importance="high"))


@replayed
@given(entries, histories())
def test_a_recall_raises_it_slightly_once_a_session(entry, history):
    before = impact(entry, history, 101)
    once = [*history, event("recalled", 101, "new")]
    assert 0 < impact(entry, once, 101) - before < 0.1
    assert impact(entry, [*once, event("recalled", 101, "new", "zz")], 101) == impact(
        entry, once, 101
    )


@replayed
@given(entries, st.sampled_from(SHOWN), st.integers(1, 400), st.integers(1, 20))
def test_being_shown_never_reaches_promotion(entry, kind, sessions, a_day):
    events = [event(kind, number // a_day, number) for number in range(sessions)]
    assert max(after for _, after in standing(entry, events, sessions // a_day).steps) < 0.7


@replayed
@given(specific, histories(SHOWN), st.lists(st.integers(0, 300), min_size=3, max_size=3), st.data())
def test_three_confirmed_sessions_pass_the_bar(entry, recalls, days, data):
    uses = [
        event(data.draw(st.sampled_from(POSITIVE)), 100 + d, f"use {n}") for n, d in enumerate(days)
    ]
    assert impact(entry, recalls + uses, 100 + max(days)) > 0.7


@replayed
@given(specific)
def test_three_confirmations_pass_it_after_any_number_of_recalls(entry):
    events = [event("recalled", 0, number) for number in range(300)]
    assert impact(entry, events + [event("helpful", 1, f"use {n}") for n in range(3)], 1) > 0.7


@given(entries)
def test_one_session_cannot_promote_by_many_tasks(entry):
    assert impact(entry, [event("helpful", 0, "one", task=str(n)) for n in range(50)]) < 0.7


@replayed
@given(entries, histories(), st.sampled_from(["unhelpful", "reverted"]))
def test_a_failure_lowers_it(entry, history, kind):
    before = impact(entry, history, 101)
    assert impact(entry, [*history, event(kind, 101, "new")], 101) < before or before < 0.002


@replayed
@given(entries, histories([kind for kind in KINDS if kind not in PROMOTION_KINDS]))
def test_unused_it_fades(entry, history):
    assert impact(entry, today=200) < 0.1
    assert impact(entry, history, 3000) < 0.1 and 0 <= impact(entry, history, 100) <= 1


@replayed
@given(entries, histories(), st.randoms())
def test_order_and_duplication_change_nothing(entry, history, chance):
    again = history + chance.sample(history, len(history) // 2)
    chance.shuffle(again)
    assert standing(entry, again, 100) == standing(entry, history, 100)


@replayed
@given(specific, st.sampled_from(["followed", "rediscovered"]))
def test_weak_signs_alone_get_there_in_enough_sessions(entry, kind):
    events = [event(kind, number, number) for number in range(15)]
    assert impact(entry, events[:3], 2) < 0.7 < impact(entry, events, 14)


@replayed
@given(specific)
def test_weak_signs_at_the_rate_of_chance_do_not(entry):
    events = [event("recalled", number, number) for number in range(200)]
    events += [event("followed", number, number, "zz") for number in range(4, 200, 5)]
    assert impact(replace(entry, importance="medium", lesson=None), events, 199) < 0.7


@given(entries)
def test_spaced_uses_last_longer_than_massed_ones(entry):
    massed, spaced = (
        standing(entry, [event("helpful", day, n) for n, day in enumerate(days)], 120)
        for days in ((60, 60, 60), (20, 40, 60))
    )
    assert spaced.half_life > massed.half_life and spaced.impact > massed.impact


@replayed
@given(specific)
def test_the_type_sets_the_pace_and_promotion_slows_it(entry):
    task, decision = (replace(entry, type=kind) for kind in ("task", "decision"))
    assert impact(task, today=30) < impact(decision, today=30)
    uses = [event("helpful", 0, number) for number in range(3)]
    assert impact(decision, uses, 250) < 0.2
    assert impact(decision, [*uses, event("promoted", 0, "")], 250) > 0.5


@replayed
@given(entries, histories())
def test_weights_are_relative(entry, history):
    others = dict.fromkeys(("weight_utility", "weight_frequency", "weight_specificity"), 0)
    only_recency = standing(entry, history, 110, MemoryConfig(weight_recency=7, **others))
    assert only_recency.impact == round(only_recency.factors["recency"], 4)


def test_an_event_from_before_its_birth_does_not_age_a_learning():
    entry = MemoryEntry(id=ID, summary="Be careful", created=BIRTH)
    days = [event("recalled", day, 0).day for day in range(-30, 1)]
    early, timely = (
        compute_score(entry, [event("recalled", day, 0)], days, CONFIG) for day in (-900, 0)
    )
    assert early.impact == timely.impact
