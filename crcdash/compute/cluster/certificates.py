"""Mutual TLS for a cluster. Its members share one certificate and key, and trust only that."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from crcdash.errors import InputError

if TYPE_CHECKING:
    from distributed import Security

_CERTIFICATE, _KEY = "cluster.crt", "cluster.key"
_YEARS = 10


def make_certificates(folder: Path) -> bool:
    """False if the folder has them already: new ones would shut the cluster's members out."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    if (folder / _CERTIFICATE).exists() and (folder / _KEY).exists():
        return False
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "crcdash cluster")])
    ends = now - timedelta(days=1), now + timedelta(days=365 * _YEARS)
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), *ends
    )
    pem = serialization.Encoding.PEM
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _KEY).touch(mode=0o600)
    (folder / _KEY).write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (folder / _CERTIFICATE).write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    return True


def security(required: bool) -> "Security | None":
    """From the folder in `CRCDASH_TLS`. Without it, Dask's own configuration applies."""
    from distributed import Security

    if not (folder := os.environ.get("CRCDASH_TLS")):
        if required:
            raise InputError({"CRCDASH_TLS": "must name a folder made by `crcdash certificates`"})
        return None
    certificate, key = Path(folder, _CERTIFICATE), Path(folder, _KEY)
    if not (os.access(certificate, os.R_OK) and os.access(key, os.R_OK)):
        problem = f"{folder} has no readable {_CERTIFICATE} and {_KEY}; run `crcdash certificates`"
        raise InputError({"CRCDASH_TLS": problem})
    files = {
        f"tls_{role}_{kind}": str(path)
        for role in ("client", "scheduler", "worker")
        for kind, path in (("cert", certificate), ("key", key))
    }
    return Security(require_encryption=True, tls_ca_file=str(certificate), **files)
