"""An S3 store of a few megabytes: SeaweedFS, on loopback only and with its telemetry off."""

import json
import os
import secrets
import time
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from drills.processes import LOOPBACK, Process, free_port
from drills.programs import weed
from rollbook_ops.embedded.child import Child
from rollbook_ops.home import Home

BUCKET = "rollbook"
VOLUME_MEGABYTES = 4
# SeaweedFS looks at its volumes' sizes only every few seconds, so they take more than their limit.
MOST_FILLER_MEGABYTES = 100


class Store(Process):
    """`volumes` is how many it may use from its next start on. It keeps one for itself."""

    def __init__(self, home: Home) -> None:
        super().__init__("SeaweedFS", Child(home, "seaweedfs", patience=1))
        self.volumes = 2
        self._folder = home.folder("seaweedfs")
        self._ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        access_key, secret_key = secrets.token_hex(8), secrets.token_hex(16)
        endpoint = f"http://{LOOPBACK}:{self._ports['s3.port']}"
        self.variables = {
            "ROLLBOOK_S3_BUCKET": BUCKET,
            "ROLLBOOK_S3_ENDPOINT": endpoint,
            "ROLLBOOK_S3_ACCESS_KEY": access_key,
            "ROLLBOOK_S3_SECRET_KEY": secret_key,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        credentials = [{"accessKey": access_key, "secretKey": secret_key}]
        identity = {"name": "drills", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        self._client: Any = boto3.client(
            "s3",
            endpoint_url=endpoint,
            aws_access_key_id=access_key,
            aws_secret_access_key=secret_key,
            region_name="us-east-1",
            config=Config(defaults_mode="legacy", retries={"total_max_attempts": 1}, read_timeout=3, proxies={}),
        )

    def launch(self) -> None:
        options = {
            **self._ports,
            "dir": self._folder,
            "ip": LOOPBACK,
            "ip.bind": LOOPBACK,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": VOLUME_MEGABYTES,
            "volume.max": self.volumes,
            "volume.minFreeSpace": "200MiB",
            "volume.preStopSeconds": 0,
            "s3": "true",
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
        }
        command = [weed(), "server", *(f"-{name}={value}" for name, value in options.items())]
        one_volume_at_a_time = {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        self.child.start(command, logged=True, cwd=self._folder, env=one_volume_at_a_time)

    def answers(self) -> bool:
        """The first write makes the bucket."""
        return self._takes("probe", 2_000)

    def fill(self) -> int | None:
        """Write until it refuses. Returns how many megabytes that took, or None if it never did."""
        for megabytes in range(MOST_FILLER_MEGABYTES):
            if not self._takes(f"filler/{megabytes}", 2**20) and not self.answers():
                return megabytes
            time.sleep(0.3)
        return None

    def remove_sockets(self) -> None:
        """SeaweedFS leaves one for each port, in a folder that no option changes."""
        for port in self._ports.values():
            for socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                socket.unlink(missing_ok=True)

    def _takes(self, name: str, size: int) -> bool:
        try:
            self._client.put_object(Bucket=BUCKET, Key=name, Body=os.urandom(size))
        except (BotoCoreError, ClientError):
            return False
        return True
