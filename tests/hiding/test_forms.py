import base64

import pytest

from initlab.hiding.known import HIDDEN, Secrets


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("DB_PASSWORD={} psql", "Zq7"),
        ('{{"level": "info", "apiKey": "{}"}}', "Zq7 x"),
        ('msg="{{\\"password\\":\\"{}\\"}}"', "Zq7"),
        ("password: {} user: me", "Zq7"),
        ("  client_secret: {}", "Zq7"),
        ("run --db-password {} --quiet", "Zq7"),
        ("CREATE USER me PASSWORD '{}';", "Zq7"),
        ("dial postgres://me:{}@db:5432/shop", "Zq@7"),
        ("dial me:{}@tcp(db)/shop", "Zq7"),
        ("+ curl -s -u me:{} http://db", "Zq7"),
        ("+ mysql -h db -p{} shop", "Zq7"),
        ("Authorization: Bearer {}", "Zq7Zq7Zq7"),
        ("login {}", base64.b64encode(b"robot:Zq7").decode()),
        ("as {}.", "eyJ" + "a" * 9 + "." + "b" * 9 + ".c"),
        ("as {}", "AKIA" + "A" * 16),
        ("as {}", "ghp_" + "a" * 36),
        ("-----BEGIN RSA PRIVATE KEY-----{}-----END", "\nAAAA\nBBBB\n"),
        ("{}-----END PRIVATE KEY-----", "AAAA\nBBBB\n"),
    ],
)
def test_a_credential_is_known_by_its_name_or_form(text, value):
    assert Secrets().hide(text.format(value)) == text.format(HIDDEN)


@pytest.mark.parametrize(
    "text",
    [
        'MountVolume.SetUp failed for volume "db-secret" : secret "db" not found',
        "couldn't find key password in Secret shop/db",
        "failed to fetch token: connection refused",
        'password authentication failed for user "shop"',
        "PGPASSWORD=$WORD psql http://db:5432/a@b",
        "pull registry.example:5000/shop@sha256:0123456789abcdef0123456789abcdef",
        "Basic authentication is off; bypass=true",
    ],
)
def test_other_text_is_left_as_it_is(text):
    assert Secrets().hide(text) == text
