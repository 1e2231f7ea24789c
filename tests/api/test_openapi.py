import jsonschema
import pytest

from console.gateway.app import Gateway
from tests.support.bench import import_tasks, run_to_end, sums
from tests.support.install import bearer


@pytest.fixture
def schema(client):
    return client.get("/api/v1/openapi.json").json()


def test_every_route_takes_its_example_and_answers_as_described(schema, client, rig, traffic):
    rig.apply(budgets=[{"daily_usd": 5}])
    import_tasks(sums(1))
    run_to_end(plan="full")
    for name, shape in schema["components"]["schemas"].items():
        shape.setdefault("additionalProperties", name == "Totals")  # a breakdown's row adds its value

    def check(document, described):
        jsonschema.validate(document, described | {"components": schema["components"]})

    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            url, send = path.format(decision_id=traffic["escalated"]), getattr(client, method)
            options = {}
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                check(body["example"], body["schema"])
                options = {"data": body["example"], "content_type": "application/json"}
            assert bool(body) == (method != "get")
            for status, headers in (("200", bearer(rig.admin)), ("4XX", {})):
                content = operation["responses"][status]["content"]
                if Gateway.serves(url):
                    answer = rig.post(url, options["data"], headers)
                else:
                    answer = send(url, headers=headers, **options)
                assert (answer.status_code == 200) == (status == "200")
                check(answer.json(), content["application/json"]["schema"])
            if "text/csv" in operation["responses"]["200"]["content"]:
                table = send(f"{url}?format=csv", headers=bearer(rig.admin), **options)
                assert table["Content-Type"].startswith("text/csv") and b"," in table.getvalue()


def test_the_reference_needs_no_login_and_keeps_the_policy(client, db):
    page = client.get("/api/v1/docs")
    assert page.status_code == 200 and "//" not in page.text
    assert page["Content-Security-Policy"] == client.get("/sign-in/")["Content-Security-Policy"]
