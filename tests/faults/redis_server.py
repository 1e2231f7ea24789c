"""A Redis server on loopback that can be stopped and started again."""

import subprocess

import redis

from tests.support.install import eventually, free_port, program


class Redis:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        log = self.folder / "redis.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output)
        eventually(lambda: "Ready to accept" in log.read_text())

    def stop(self):
        self.process.kill()
        self.process.wait()

    close = stop

    def do(self, command):
        with redis.Redis.from_url(self.url) as client:
            return client.execute_command(command)
