from functools import cache

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from models_registry.prices import Prices, Rate
from routing.scoring import decide
from routing.scoring.request import Request, Turn
from routing.scoring.snapshot import Policy, Snapshot, TaskClass
from tests.support.scoring import CLASS, NOW, model, score, snapshot

KEYS = "abcde"
PROVIDER = dict(zip(KEYS, "ppqqr", strict=True))
IDS = [f"{PROVIDER[key]}/{key}" for key in KEYS]

one_of = st.sampled_from
some_id = one_of([None, None, None, *IDS])
some_ids = st.frozensets(one_of(IDS), max_size=2)
scores = st.builds(
    cache(score),
    one_of([0.5, 0.9, 0.99]),
    one_of([5, 2000, 2000]),
    one_of([False, False, True]),
    output_tokens=one_of([20, 500, 3000]),
)
thorough = settings(max_examples=300)


@st.composite
def cases(draw):
    models = [
        model(
            key,
            draw(one_of([0, 1, 1, 5, None])),
            provider=PROVIDER[key],
            quality_tier=draw(one_of([2, 4])),
            region=draw(one_of(["eu", "eu", "us", ""])),
        )
        for key in KEYS
    ]
    policy = Policy(
        allow_providers=draw(one_of([None, None, frozenset("pq")])),
        deny_providers=draw(st.frozensets(one_of("pqr"), max_size=1)),
        force_model=draw(one_of([None] * 5 + IDS[:1])),
    )
    field = snapshot(
        models,
        {key: draw(scores) for key in KEYS if draw(one_of([True, True, False]))},
        [policy],
        mode=draw(one_of(["on", "on", "shadow", "off"])),
        default_bar=draw(one_of([0.8, 0.8, None])),
        classes={CLASS: TaskClass(pin=draw(one_of([None] * 5 + IDS[:2])), escalate_to=draw(some_id))},
        allow_models=draw(one_of([frozenset(), frozenset(), frozenset(IDS[1:])])),
        exclude_models=draw(some_ids),
        residency=draw(one_of([(), (), ("eu",)])),
        reference_model=draw(some_id),
    )
    request = Request(
        model=draw(one_of(["auto", "auto", *KEYS])),
        input_tokens=1000,
        task_class=CLASS,
        pin=draw(one_of([False] * 5 + [True])),
        strategy=draw(one_of([None, None, "intelligence"])),
        tool_loop_model=draw(one_of([None] * 5 + IDS[:2])),
        turns=tuple(Turn(each, NOW, 500) for each in sorted(draw(some_ids))),
    )
    return field, request


def decisions(field, request):
    decision = decide(field, request, NOW)
    return [decision, decision.shadow] if decision.shadow else [decision]


@thorough
@given(cases(), st.permutations(IDS))
def test_the_order_of_models_never_matters(case, order):
    field, request = case
    shuffled = replace(field, models={model_id: field.models[model_id] for model_id in order})
    assert decide(shuffled, request, NOW) == decide(field, request, NOW)


@thorough
@given(cases())
def test_a_fenced_model_is_never_chosen_or_a_backup(case):
    field, request = case
    rules, [policy] = field.settings, field.policies
    for each in (field.models[model_id] for made in decisions(field, request) for model_id in made.route):
        assert each.prices is not None
        assert (
            each.provider in (policy.allow_providers or "pqr") and each.provider not in policy.deny_providers
        )
        assert each.id in (rules.allow_models or IDS) and each.id not in rules.exclude_models
        assert each.region == "eu" or not rules.residency


@thorough
@given(cases())
def test_only_fresh_proof_wins_under_the_evidence_rule(case):
    field, request = case
    for made in decisions(field, request):
        if made.reason in ("cheapest_proven", "best_scoring_proven"):
            for model_id in {made.chosen, *(each for each in made.route if each != made.named)}:
                proof = field.scores[CLASS][field.models[model_id].family]
                assert proof.stale_at > NOW and proof.lower_bound >= made.bar


@thorough
@given(cases())
def test_evidence_moves_a_call_to_a_dearer_model_only_with_cause(case):
    for made in decisions(*case):
        rows = {row.id: row for row in made.candidates}
        if made.rule == "evidence" and made.named and made.reference.source == "client":
            dearer = rows[made.chosen].estimated_cost > rows[made.named].estimated_cost
            assert not dearer or rows[made.named].reason == "below_bar"


@given(cases())
def test_a_serialised_snapshot_and_request_decide_the_same(case):
    field, request = msgspec.json.decode(msgspec.json.encode(case), type=tuple[Snapshot, Request])
    assert decide(field, request, NOW) == decide(*case, NOW)


@given(cases(), st.permutations([NOW - 1, NOW, NOW + 1]))
def test_a_snapshot_that_has_been_used_decides_as_a_new_one_does_while_scores_go_stale(case, moments):
    field, request = case
    for now in moments:
        assert decide(field, request, now) == decide(replace(field), request, now)


usd, tokens = st.integers(0, 4), one_of([0, 1, 900, 5000])
tiered = st.tuples(usd, usd, st.none() | st.tuples(usd, usd))


def priced(rates):
    return [
        replace(
            model(key),
            prices=Prices(Rate(0, one, other, 0, 0), (Rate(1000, *long, 0, 0),) if long else ()),
        )
        for key, (one, other, long) in zip(KEYS, rates, strict=False)
    ]


@thorough
@given(st.lists(tiered, min_size=1, max_size=5), tokens, tokens, st.integers(0, 40_000))
def test_the_cap_and_the_strongest_are_as_if_every_model_were_priced(rates, tokens_in, tokens_out, cap):
    models = priced(rates)
    request = Request(input_tokens=tokens_in, output_tokens=tokens_out, max_cost=cap)
    made = decide(snapshot(models), request, NOW)
    costs = {each.id: each.prices.cost(tokens_in, tokens_out) for each in models}
    assert set(made.route) == {
        each.id for each in models if each.prices.cost(tokens_in, tokens_out or 1) <= cap
    }
    assert made.strongest == min(made.route, key=lambda each: (costs[each], each), default=None)
