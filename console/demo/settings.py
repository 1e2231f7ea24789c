"""The real settings, with a label on every page and a link that signs in."""

from typing import Any, cast

from console import settings
from console.settings import *  # noqa: F403

ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "console.demo.urls"
# Cookies are shared between ports, and the demo must not sign anyone out of a real install.
SESSION_COOKIE_NAME = "pointsman_demo_session"
CSRF_COOKIE_NAME = "pointsman_demo_csrf"
cast(Any, settings.TEMPLATES)[0]["DIRS"].insert(0, settings.ASSETS / "templates" / "demo")
cast(Any, settings.DATABASES)["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
