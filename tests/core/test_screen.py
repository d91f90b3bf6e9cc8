import pytest

from gitea_sync.core import screen
from gitea_sync.core.record import Record

# Built from parts, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2mVx9Lp4Rt8Wn3Hs6Jd1Fb5Gc0Ye7Ua2"


@pytest.mark.parametrize(
    "line",
    [
        f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{RANDOM}",
        "AKIA" + RANDOM[:16].upper(),
        "ghp_" + RANDOM,
        "glpat-" + RANDOM[:20],
        "xoxb-1234567890-" + RANDOM,
        f"curl -H 'Authorization: Bearer {RANDOM}'",
        "postgres://app:" + RANDOM[:10] + "@db/prod",
        f'DB_PASSWORD="{RANDOM[:9]}"',
        f"the password is {RANDOM[:9]}.",
    ],
)
def test_credentials_are_found_in_text_and_fields(line):
    assert list(screen.secrets(Record("t", f"before\n{line}\nafter")))
    assert list(screen.secrets(Record("t", "", {"note": line})))


@pytest.mark.parametrize(
    "line",
    [
        f"-----BEGIN {'PRIVATE'} KEY----- is the header",
        "password: string",
        "password = os.environ['PW2']",
        "token: ${{ secrets.T1 }}",
        "password: 'password123'",
        "token=parser.c:1042",
        "the token is invalid",
        "https://user:<password>@host",
        "fixed in 9b61fd99a3c1e07b5d2f4860c9e1a7b3d5f20468, see /home/kim/x",
        f"password: {RANDOM} <!-- gitea-sync: allow -->",
    ],
)
def test_lookalikes_pass(line):
    assert not list(screen.secrets(Record("t", line)))
