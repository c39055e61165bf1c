"""The embedded Valkey. It only delivers the ids of jobs and counts requests, so it keeps nothing on disk."""

import redis

from rollbook_ops.embedded.child import Child
from rollbook_ops.embedded.programs import program
from rollbook_ops.embedded.server import Server, server_options
from rollbook_ops.home import Home


class Valkey(Server):
    def __init__(self, home: Home) -> None:
        super().__init__(home, "Valkey", Child(home, "valkey"))

    def launch(self) -> None:
        folder = self.home.folder("valkey")
        settings = {
            "port": "0",
            "unixsocket": "valkey.sock",
            "unixsocketperm": "700",
            "requirepass": self.home.secret("valkey"),
            "save": '""',
            "loglevel": "warning",
        }
        # Any user can read a command line, and the settings hold the password.
        file = folder / "valkey.conf"
        file.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        file.chmod(0o644)
        # Only an included file may be named by a relative path, which leads through no folder closed to the server.
        command = [program("valkey-server"), "--include", file.name]
        self.child.start(command, tied=False, logged=True, **server_options(folder))

    def answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.home.redis_url, socket_timeout=5) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
