"""Installs on the database of this test run. Copying a migrated database is quicker than migrating."""

import shutil
import sys

from console.databases import SQLITE_FILE
from tests.support.forks import Forks
from tests.support.install import DATABASE_OF, Install


class Homes:
    def __init__(self, folder, postgres=None):
        self._postgres, self._forks = postgres, Forks(folder)
        # Pointsman's own commands would also tie the database to this home's keys.
        self._template = self.empty(folder / "template", command=(sys.executable, "-m", "django"))
        self._template.run("migrate", "--settings=console.settings", "--skip-checks")

    def empty(self, home, **options):
        """Its first command migrates it, and each starts a new interpreter."""
        if self._postgres:
            DATABASE_OF[home] = {"DATABASE_URL": self._postgres.create()}
        return Install(home, **options)

    def migrated(self, home, kind=Install, **env):
        if self._postgres:
            DATABASE_OF[home] = {"DATABASE_URL": self.migrated_postgres()}
        else:
            home.mkdir(0o700)
            for file in self._template.home.glob(f"{SQLITE_FILE}*"):
                shutil.copyfile(file, home / file.name)
                (home / file.name).chmod(0o600)
        install = kind(home, **env)
        install.forks = self._forks
        return install

    def migrated_postgres(self):
        return self._postgres.create(self._template.env["DATABASE_URL"])

    def discard(self, install):
        install.kill()
        if database := DATABASE_OF.pop(install.home, None):
            self._postgres.drop(database["DATABASE_URL"])

    def close(self):
        self._forks.close()
