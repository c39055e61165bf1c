import io

import pyrage
import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from rollbook_core.base.errors import Invalid
from rollbook_ops.backup.encrypting import decrypted, encrypting, read_recipients

CONTENT = b"Tea at four. " * 50_000


def test_any_of_its_keys_opens_it_and_nothing_else_does(tmp_path):
    age, ssh, file = pyrage.x25519.Identity.generate(), Ed25519PrivateKey.generate(), tmp_path / "backup"
    keys = {
        "age": f"# A comment\n{age}\n".encode(),
        "ssh": ssh.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, forms.NoEncryption()),
        "public": ssh.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH) + b" me@x\r\n",
        "other": str(pyrage.x25519.Identity.generate()).encode(),
    }
    for name, content in keys.items():
        (tmp_path / name).write_bytes(content)
    with (
        file.open("wb") as out,
        encrypting(out, read_recipients([str(age.to_public()), str(tmp_path / "public")])) as plain,
    ):
        plain.write(CONTENT)

    def opened(key):
        with decrypted(file, key and tmp_path / key) as content:
            return content.read()

    assert (b"Tea" in file.read_bytes()[:2000], opened("age"), opened("ssh")) == (False, CONTENT, CONTENT)
    for key, cause in ((None, "--identity"), ("other", "cannot be decrypted"), ("public", "no age or SSH private")):
        with pytest.raises(Invalid, match=cause):
            opened(key)
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(Invalid, match="cannot be decrypted"):
        opened("age")


@pytest.mark.parametrize(
    "given", ["age1short", "", "nowhere.txt", str(pyrage.x25519.Identity.generate())], ids=range(4)
)
def test_what_is_no_public_key_is_refused_and_not_repeated(given):
    with pytest.raises(Invalid, match=r"^--encrypt-to takes a public key.*a file of them\.$"):
        read_recipients([given])


@pytest.mark.parametrize("content", [CONTENT, b"short"], ids=["long", "short"])
def test_a_full_disk_fails_it(content):
    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > 230:
                raise OSError(28, "No space left on device")
            return super().write(data)

    recipients = [pyrage.x25519.Identity.generate().to_public()]
    with pytest.raises(OSError, match="No space"), encrypting(Full(), recipients) as plain:
        plain.write(content + b" " * 100)
