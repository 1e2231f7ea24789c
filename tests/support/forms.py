"""Posts a page's form as a browser would: with every value that the page holds, and some changed."""

from html.parser import HTMLParser


class Fields(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values = {}
        self._select = None
        self.feed(html)

    def handle_endtag(self, tag):
        if tag == "select":
            self._select = None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "select":
            self._select, self._first = attrs["name"], True
        elif tag == "option" and self._select and (self._first or "selected" in attrs):
            self.values[self._select], self._first = [attrs.get("value", "")], False
        elif tag == "input" and "name" in attrs and attrs.get("type") != "file":
            ticks = attrs.get("type") in ("checkbox", "radio")
            if not ticks or "checked" in attrs:
                self.values.setdefault(attrs["name"], []).append(attrs.get("value", "on" if ticks else ""))


def opened(client, url):
    return Fields(client.get(url).text).values


def submit(client, url, **changes):
    return client.post(url, opened(client, url) | changes)
