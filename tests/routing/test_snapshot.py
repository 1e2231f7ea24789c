import time

import pytest

from routing import snapshot
from routing.scoring import decide
from routing.scoring.request import Request
from tests.support.actions import apply, import_scores
from tests.support.rows import days_ago, model, provider, score

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def two_providers(db):
    apply(
        providers=[provider(), provider("other")],
        models=[model("small", 1, 1), model("big", 10, 10), model("small", 1, 1, "other", enabled=False)],
        routing={"mode": "on", "default_bar": 0.8},
    )


def ask(name="big"):
    return decide(snapshot.build(), Request(name, input_tokens=1000, task_class="extraction"), time.time())


def row(model_id="local/small"):
    return next(row for row in ask().candidates if row.id == model_id)


def switch(provider, enabled):
    apply(models=[{"provider": provider, "key": "small", "enabled": enabled}])


def test_your_own_tasks_come_before_your_run_which_comes_before_published_figures():
    import_scores(score("small", 0.91), published=True)
    assert row().quality == 0.91
    import_scores(score("small", 0.92, age=20))
    assert row().quality == 0.92
    import_scores(score("small", 0.93, age=40, task_set="own"))
    assert row().quality == 0.93


def test_a_stale_score_of_yours_is_reported_not_skipped():
    import_scores(score("small"), published=True)
    import_scores(score("small", age=91))
    assert row().reason == "stale_evidence"


def test_a_score_counts_through_its_last_day():
    import_scores(score("small", age=90))
    assert ask().chosen == "local/small"


def test_the_newest_measurement_counts_whatever_the_order_of_import():
    import_scores(score("small", 0.5, age=1))
    import_scores(score("small", 0.99, age=9))
    assert row().reason == "below_bar"


def test_once_a_class_has_own_scores_only_those_qualify():
    import_scores(score("small"), score("big", task_set="own"))
    assert (ask().chosen, row().reason) == ("local/big", "no_evidence")


def test_published_figures_can_be_switched_off():
    import_scores(score("small"), published=True)
    apply(routing={"use_published": False})
    assert row().reason == "no_evidence"


@pytest.mark.parametrize(("version", "reason"), [("1.9.0", "stale_evidence"), ("1.10.0", None)])
def test_a_score_from_an_older_suite_is_stale(version, reason):
    import_scores(score("small", suite_version=version))
    apply(routing={"min_suite_version": "1.10.0"})
    assert row().reason == reason


def test_projection_adds_reasoning_to_output():
    import_scores(score("small", tokens={"input": 9, "output": 100, "reasoning": 900}))
    assert row().estimated_cost / 1e12 == 0.002


def test_regional_profiles_share_evidence_and_dated_variants_do_not():
    apply(models=[model("eu.maker.tiny"), model("maker.tiny-2026-01-01")])
    import_scores(score("us.maker.tiny"))
    assert row("local/eu.maker.tiny").reason is None
    assert row("local/maker.tiny-2026-01-01").reason == "no_evidence"


def test_enabling_a_provider_never_moves_a_bare_key():
    switch("other", True)
    assert ask("small").named == "local/small"
    switch("local", False)
    switch("local", True)
    assert ask("small").named == "other/small"
    assert ask("local/small").named == "local/small"


def test_an_alias_takes_a_key_over_and_may_stand_for_auto():
    switch("other", True)
    apply(aliases=[{"name": "small", "model": "other/small"}, {"name": "any", "model": "auto"}])
    assert (ask("small").named, ask("any").named, ask("any").rule) == ("other/small", None, "weighted")
    switch("other", False)
    assert ask("small").reason == "model_not_found"


def test_excluding_a_bare_key_covers_providers_enabled_later():
    apply(routing={"exclude_models": ["small"]})
    switch("other", True)
    assert (row().reason, row("other/small").reason) == ("excluded", "excluded")


def test_an_allow_list_whose_models_are_all_disabled_allows_nothing():
    apply(routing={"allow_models": ["other/small"]})
    assert ask("auto").reason == "no_candidates"


def test_a_model_is_retired_from_its_date():
    apply(models=[{"provider": "local", "key": "small", "retires_on": days_ago(0)}])
    assert row().reason == "retired"


def test_allowing_an_id_does_not_allow_a_resellers_key_that_looks_like_it():
    apply(models=[model("local/big", 0, 0, "other")], routing={"allow_models": ["local/big"]})
    assert ask("auto").route == ("local/big",)
