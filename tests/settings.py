"""The real settings, in a data directory of the test run's own."""

import atexit
import os
import shutil
import tempfile

os.environ["POINTSMAN_HOME"] = tempfile.mkdtemp(prefix="pointsman-tests-")
atexit.register(shutil.rmtree, os.environ["POINTSMAN_HOME"])
for name in ("REDIS_URL", "POINTSMAN_URL"):
    os.environ.pop(name, None)

from console.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
