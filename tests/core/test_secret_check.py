from pathlib import Path

import pytest

from dev.secret_score import filled, reports
from gitea_sync.core.record import Record
from gitea_sync.core.secret_check import find, names, words_of
from gitea_sync.files import bugfile
from gitea_sync.local.screening import why_unsendable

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
        f"-----BEGIN RSA {'PRIVATE'} KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: A,1\n\n{RANDOM}",
        f"> -----BEGIN RSA {'PRIVATE'} KEY-----\n> Proc-Type: 4,ENCRYPTED\n>\n> {RANDOM}",
        f'"key": "-----BEGIN {"PRIVATE"} KEY-----\\n{RANDOM}"',
        f"token: {RANDOM[:9]}",
        f"```\nhttps://ci/hook?token={RANDOM[:20].lower()}\n```",
        "token=" + "9b61fd99a3c1e07b5d2f" * 2,
        "token: 3f2c1a9e-7b44-4d10-" + "9a55-0c8e2f6d1b77",
        "API_TOKEN=" + "summer2024",
        "password: " + "ADMIN_2024",
        "secret=0x" + "9b61fd99a3c1e07b" * 4,
    ],
)
def test_credentials_are_found_in_text_and_fields(line):
    assert list(find(f"before\n{line}\nafter"))
    assert list(find(words_of(Record("t", "", {"note": line}))))


@pytest.mark.parametrize(
    "line",
    [
        f"-----BEGIN {'PRIVATE'} KEY----- is the header",
        "password: string",
        "password: required",
        "Password: incorrect, try again",
        "The password field is empty after a password reset.",
        "password = form.password.data",
        "password=getPassword()",
        "password: ********",
        "password: $DB_PASSWORD",
        "password_file: /run/secrets/db1",
        "passwords are hashed with PBKDF2-SHA256, see bug-1234",
        "the --password option is ignored",
        "PWD=/home/kim/src2",
        "**Root Cause**: the lexer",
        "**Pass Criteria**",
        "pass: InstCombine",
        "opt -passes=mem2reg,loop-unroll --stop-after-pass=licm",
        "--- PASS: TestParseUtf8 (0.01s)",
        "token handling was fixed in 9b61fd99a3c1e07b5d2f4860c9e1a7b3d5f20468",
        "cache_key: 9b61fd99a3c1e07b5d2f4860c9e1a7b3",
        "session_id=3f2c1a9e-7b44-4d10-9a55-0c8e2f6d1b77",
        "key _ZN4llvm12SelectionDAG7getNodeEjRKNS_5SDLocENS_3EVTE",
        "max_tokens=4096, next token: IDENTIFIER",
        "publicKeyToken=b77a5c561934e089",
        "| user | password |\n|---|---|\n| kim | required |\n\nRelease2024",
        "the user is using Windows10",
        "Пароль: неверный",
        "secretName: ingress-tls",
        "Authorization: Bearer <token>",
        "Cookie: lang=en-GB; theme=dark",
        "docker run -p 8080:80 -u 1000:1000 app",
        "mkdir -p build/Release64 && git log -p 9b61fd99",
        "mysql -u root -p jobs",
        "ssh://git@host:2222/owner/repo.git",
        f"integrity sha512-{RANDOM}{RANDOM}==",
        f"x-amz-request-id: {RANDOM}",
        "password = os.environ['PW2']",
        "token: ${{ secrets.T1 }}",
        "password: 'password123'",
        "token=parser.c:1042",
        "the token is invalid",
        "parser fails at token: RES_R15M",
        "```\ntoken=0x7f3a12c0\n```",
        "#3 0x55d2e in login (user=0x7f3a12c0, password=0x7ffd5e8c3a40 <buffer>)",
        "unexpected token: uint32_t",
        "next_token = convertUtf8ToUtf16",
        "the token is X86ISD::VPERM2X128",
        "bad token: '1.5e10f'",
        "token: lexer.c:1042:17: error",
        "password: DB_PASSWORD_2",
        "https://user:<password>@host",
        "fixed in 9b61fd99a3c1e07b5d2f4860c9e1a7b3d5f20468, see /home/kim/x",
        f"password: {RANDOM} <!-- gitea-sync: allow -->",
    ],
)
def test_lookalikes_pass(line):
    assert not list(find(line))


@pytest.mark.parametrize("name", ["password=", "key=", "token="])
def test_a_chain_of_names_is_judged_only_a_few_times_over(name, monkeypatch):
    judged, look_of = [], names.look_of
    monkeypatch.setattr(names, "look_of", lambda value: judged.append(value) or look_of(value))
    text = name * 2000
    assert list(find(f"{text}\npassword: {RANDOM}"))[-1].secret == RANDOM
    assert sum(map(len, judged)) < 8 * len(text)


def test_a_key_header_followed_by_log_lines_is_no_key():
    log = "app: failed to load key: invalid format\n" * 100
    assert not list(find(f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{log}"))


@pytest.mark.parametrize(
    "shape",
    [
        "the worker sent «jwt» and got 401",
        "auth failed for Bearer «a32»",
        "Cookie: session=«a32»; lang=en",
        "export DB_PASS=«pass»",
        "Server=db;Uid=app;Pwd=«pass»;",
        "password: «words»",
        "postgres://app:«words»@db/jobs",
        "mysqldump --password «pass» jobs",
        "curl -u admin:«pass» https://ci/job",
        "10:22:01 -----BEGIN «PK»-----¶10:22:01 «b64»¶10:22:02 «b64»",
        "the runner has glpat-«a20»",
        "| user | Password |¶|---|---|¶| ann | unset |¶| kim | `«human»` |",
        "Пароль: «human»",
        "\x1b[1mpassword\x1b[0m=«pass»",
    ],
)
def test_everyday_shapes_are_found_whatever_their_value(shape):
    assert [seed for seed in range(100) if not list(find(filled(shape, seed)))] == []


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("dev/secret_lines/*.txt")))
def test_nine_in_ten_of_each_set_of_leaks_are_found(path):
    found = [bool(list(find(text))) for text in reports(path).values()]
    assert sum(found) >= 0.9 * len(found) > 350


@pytest.mark.parametrize("last", ["«b10»==", "«b2»==", "«b4»", "«b16»", "«b64»"])
def test_each_line_of_a_private_key_is_found_and_nothing_after_it(last):
    key = filled(f"a¶> -----BEGIN «PK»-----¶> «b64»¶> «b64»¶> {last}¶> -----END «PK»-----¶at «b64»")
    assert {finding.line for finding in find(key)} == {3, 4, 5}


@pytest.mark.parametrize(
    "shape", ['req.SetBasicAuth("ci", "«h32»")', "id | password¶1 | «human»¶", "a\\¶glpat-«a20»"]
)
def test_a_list_or_a_map_hides_no_secret(shape):
    line = filled(shape)
    for value in (line, ["a", line], {"log": line}):
        assert list(find(words_of(Record("t", "", {"note": value}))))


def test_only_what_the_other_side_lacks_is_found():
    old = "\n".join(f"password: {RANDOM[:6]}{n}" for n in range(500))
    new = f"{old}\nThe password is {RANDOM[:6]}7.\npassword: {RANDOM}"
    assert {(found.line, found.secret) for found in find(new, old)} == {(502, RANDOM)}


@pytest.mark.parametrize(
    ("source", "line", "place"),
    [
        ("# t\n\npassword: SECRET HERE\n", 3, "that line"),
        ("password: SECRET <!-- gitea-sync: allow -->\n\npassword: SECRET HERE\n", 3, "that line"),
        ('---\nnote: "password: SECRET HERE"\n---\n', 2, "that value"),
        (f"Key: -----BEGIN {'PRIVATE'} KEY-----\nSECRET HERE\n", 2, "that line"),
    ],
)
def test_a_hold_names_the_allowance_for_one_line_and_it_works(source, line, place):
    def screened(allowance):
        text = source.replace("SECRET", RANDOM).replace("HERE", allowance)
        file = bugfile.read("a.md", text.encode())
        return why_unsendable(file, file.record, None)

    message, allowance = screened(""), "<!-- gitea-sync: allow -->"
    assert message.startswith(f"{line}: ") and RANDOM not in message
    assert f"`{allowance}` to {place}" in message and "push a --allow-secrets`" in message
    assert not screened(allowance)
