"""Self-signed certificates for loopback."""

import subprocess


def make_certificate(folder, name, *dates):
    """The paths of the certificate and of its key."""
    pem, key = folder / f"{name}.pem", folder / f"{name}.key"
    flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
    flags += f"-addext subjectAltName=IP:127.0.0.1 -subj /CN={name}"
    subprocess.run(
        ["openssl", *flags.split(), *dates, "-out", pem, "-keyout", key],
        check=True,
        capture_output=True,
    )
    return pem, key
