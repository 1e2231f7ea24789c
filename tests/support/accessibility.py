"""Follows the console's links, and checks each kind of page with axe-core: light, dark and on a phone."""

import os
import re
from urllib.parse import urljoin, urlsplit

from axe_playwright_python.sync_playwright import Axe

AXE = Axe()
WIDE, PHONE = {"width": 1400, "height": 900}, {"width": 390, "height": 800}
# Downloads, the API's own reference, and more of the forms that ask only for a confirmation.
LEFT_OUT = re.compile(r"^/api/|/export/$|^/(?!keys).*/(remove|revoke|promote|dismiss)/$")


def findings(page):
    """What is serious on the page as it stands."""
    page.evaluate(AXE.axe_script)
    found = []
    for scheme, size, rules in (
        ("light", WIDE, None),
        ("dark", PHONE, ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]),
    ):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        options = {"resultTypes": ["violations"]} | ({"runOnly": rules} if rules else {})
        found += [
            (scheme, violation["id"], violation["nodes"][0]["html"])
            for violation in page.evaluate("async (options) => (await axe.run(options)).violations", options)
            if violation["impact"] in ("serious", "critical")
        ]
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            found.append((scheme, "wider than the screen", size["width"]))
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(WIDE)
    return found


def findings_by_page(page):
    """Those that the Overview links to, or with EVERY_PAGE=1 all that can be reached."""
    found, waiting = {}, ["/"]
    while waiting:
        path = waiting.pop(0)
        kind = re.sub(r"(?<=/)[0-9a-f]+(?=/)", "*", path)
        if kind not in found and not LEFT_OUT.search(path):
            assert page.goto(urljoin(page.url, path)).ok, path
            links = page.eval_on_selector_all("a[href^='/']", "links => links.map((link) => link.href)")
            if path == "/" or os.environ.get("EVERY_PAGE"):
                waiting += [urlsplit(link).path for link in links]
            found[kind] = findings(page)
    return found
