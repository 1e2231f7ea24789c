from routing.ledger import busiest


def test_a_long_breakdown_ends_in_one_row_for_the_rest_unless_it_is_asked_for(rig, monkeypatch):
    monkeypatch.setattr(busiest, "MOST_VALUES", 2)
    for agent in ("(other)", "(other)", "c", "c", "a", "b"):
        rig.call("small", routing={"agent": agent})
    rig.refresh()
    rows = rig.api("/routing").json()["breakdowns"]["agent"]
    assert [(row["agent"], row["decisions"], row["cost_usd"]) for row in rows] == [
        ("c", 2, 0.00028),
        ("a", 1, 0.00014),
        ("(other)", 3, 0.00042),
    ]
    assert len(rig.api("/routing?group_by=agent").json()["breakdowns"]["agent"]) == 4
