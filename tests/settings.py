"""The real settings, in a data directory of the test run's own."""

import atexit
import os
import shutil
import tempfile

os.environ["POINTSMAN_HOME"] = tempfile.mkdtemp(prefix="pointsman-tests-")
atexit.register(shutil.rmtree, os.environ["POINTSMAN_HOME"])
for name in ("DATABASE_URL", "REDIS_URL", "POINTSMAN_URL"):
    os.environ.pop(name, None)

from console import databases  # noqa: E402
from console.settings import *  # noqa: E402, F403

ON_POSTGRES = {"sqlite": False, "postgres": True}[os.environ.get("TEST_DATABASE", "sqlite")]
if ON_POSTGRES:  # conftest.py gives it the address of a server of its own
    DATABASES = {"default": databases.postgres("postgresql://127.0.0.1:9/not_started")}
WHITENOISE_AUTOREFRESH = True  # or each test client would list every static file
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
