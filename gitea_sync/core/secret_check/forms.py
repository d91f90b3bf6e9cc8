"""Credentials that their own form gives away, or their place in a command, address or file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitea_sync.core.secret_check.names import VALUE, value_of
from gitea_sync.core.secret_check.values import Look, look_of

ALLOW = "gitea-sync: allow"


class _Form(NamedTuple):
    hints: str
    """One of these words must be in the text before the pattern is tried, since that is quicker."""
    pattern: str
    """It is verbose, and has the value in the groups of `VALUE`, or in its own group `bare`."""
    least: Look = Look.WORDS


def _flag(programs: str, flag: str) -> _Form:
    """A flag that takes a password for these programs, and means other things to others."""
    names = programs.replace(" ", "|")
    return _Form(programs, rf"\b(?:{names})(?:[^\n|;]|(?<=\\)\n){{0,200}}?\s(?:{flag}){VALUE}")


# Most services start their tokens with a few letters, so that scanners can know them. A long
# random value gives away the kinds that are not listed.
_PREFIXED = r"""(?<![\w+/-])(?P<bare>
      (?:gh[pousr]_|github_pat_|gl[a-z]{2,5}[-_]|xox[a-z][-.]|xapp-|[sr]k[-_.]|whsec_|npm_|pypi-|hf_
        |shp[a-z]{2}_|do[opr]_v1_|dckr_pat_|hv[sbr]\.|SG\.|ya29\.|GOCSPX-|sq0[a-z]{3}-|key-|lin_api_
        |sntry[su]_|PMAK-|NRAK-|pul-|sbp_|tskey-|dp\.[a-z]{2}\.|xkeysib-|AGE-SECRET-KEY-|rubygems_
        |pplx-|gt[ao]_|AIza|ATATT|AKCp|dapi|EAA[A-Z]|1//0)[\w.=+/-]{20,}+
    | [a-z][a-z\d]{1,9}+(?:_[a-z\d]{1,8}+){0,2}_(?=[a-z\d]*+[A-Z])[A-Za-z\d]{32,}+
)"""
_SURELY_PREFIXED = r"\b(?:gh[pousr]_|glpat-|[sr]k_live_|xox[bp]-)(?P<bare>[\w-]{20,}+)"
_IN_A_VARIABLE_OR_HEADER = r"""
    \b(?:[A-Z][A-Z\d_]{2,60}+|TF_VAR_\w{1,60}+|X-[\w-]{1,60}+(?=:))
    (?i:(?<!ID|-2)(?<!HASH|SALT|DATA|ETAG)(?<!SUM|SHA|PUB)(?<!PUBLIC_KEY))(?:=|:[ ])["']?
    (?P<bare>(?=[a-z\d]*+[A-Z])(?=[A-Z\d]*+[a-z])[A-Za-z\d]{24,}+)(?![\w/.-])
"""
_IN_A_LINK = r"""
    (?:[?&](?:code|ticket|otp|appid)=|hooks\.[\w.]{1,30}/|/(?i:[a-z]{0,11}hook\w{0,2})/
      |/[\w-]{0,20}(?:reset|invit|magic)[\w-]{0,20}+/)
    (?P<bare>(?=[\w/@.-]{0,100}?[A-Za-z\d]{20})[\w/@.-]{20,}+)
"""
_AFTER_A_USER = r"""
    (?:\b@[\w-]{1,40}+\.[a-z.]{2,40}+(?:[ ]with)?
      |(?<![A-Za-z])(?i:admin|root|(?:cred(?:ential)?s|log[ ]?in|account|auth)"?
        (?:[ :]{1,2}(?:with|as|are|used))?[ :"=]{1,3}[\w.@-]{2,40}+))
    (?:[ ](?:/|p:)[ ]|[:/ ]|["'],?[ ]?["'])(?P<bare>[^\s/`'",=]{7,30}(?<![.)]))(?![^\s`'",.)])
"""
_IN_A_CALL = rf"""
    (?:(?i:auth|login|credentials?|connect(?:ion)?)\w{{0,20}}+[ =]{{0,3}}|PDO[\w>-]{{0,13}}+)\(
    (?:[^\n(),]{{1,200}}+,[ ]?){{1,2}}(?=["'][^\n,]{{1,100}}\)){VALUE}
"""
_IN_SQL = rf"""
    (?i:identified[ ](?:with[ ]\w++[ ])?by|(?:with|encrypted|login)[ ]password)
    [ ](?=['"]|\S{{1,60}};){VALUE}
"""
_PIPED = rf"""
    \b(?:echo|printf)[ ](?:-n[ ])?{VALUE}["']?[ ]?\|
    [^\n]{{0,100}}?(?:sudo[ ]-S|stdin|login|kinit|passwd)
"""
_AFTER_ANY_FLAG = r"""
    [ ][-/](?:(?:[pPw]|pw)[ ]["']?(?=[^\s/]{0,40}?[A-Z])|[tk][ ](?=[\w:-]{32}))
    (?P<bare>[^\s"'/.]{8,}+)(?![/.])
"""
_AFTER_A_KEY_ID = r"""\b[A-Z\d]{20}[ :,"']{1,4}(?P<bare>[\w+/]{40})(?![\w+/])"""  # As S3 has them.
_FOR_A_CLIENT = r"""Client(?:\.new)?\((?:\S{1,99},[ ])?["'](?P<bare>\w{24,}+)"""
_ORACLE = r"(?:thin:|oci:|(?:sqlplus|..pdp)[ ](?:-\w[ ])?)\w{1,40}/(?P<bare>[^\s@]{5,100}+)"
_HASH = r"(?:\$(?:[156y]|2[abxy]|apr1|argon2i?d?)|pbkdf2_sha\d{1,3})\$(?P<bare>\w[\w$./+=,]{25,}+)"
_USER_AND = r"""(?:-[a-zA-Z]{0,4}[uU]|-a|--(?:proxy-)?user|--auth)[ =]?["']?[^\s:%,]{0,100}+[:%,]"""

_FORMS = {
    "a key or token": [
        _Form("_ - . aiza", _PREFIXED, Look.RANDOM),
        _Form("gh glpat k_live xox", _SURELY_PREFIXED, Look.ODD),
        _Form("= x-", _IN_A_VARIABLE_OR_HEADER, Look.RANDOM),
        _Form("client", _FOR_A_CLIENT, Look.RANDOM),
        _Form("", _AFTER_A_KEY_ID, Look.RANDOM),
        _Form("akia asia", r"\b(?P<bare>A[KS]IA[A-Z\d]{16})\b"),
        _Form("eyj", r"(?<![\w-])(?P<bare>eyJ[\w=-]{10,}+\.[\w=-]*+\.[\w.-]{10,}+)"),  # A JWT.
        _Form("eyjhdxrocy", r"(?P<bare>eyJhdXRocy[\w+/]{20,}+)"),  # Docker's logins, in Base64.
        _Form(":aa", r"\d{8}:(?P<bare>AA[\w-]{30,}+)", Look.RANDOM),  # A Telegram bot's.
        _Form('"kty"', r'"[dk]":[ ]?"(?P<bare>[\w-]{20,}+)', Look.RANDOM),  # A JSON web key.
    ],
    "a secret address": [
        _Form("code= ticket= otp= appid= hook reset invit magic", _IN_A_LINK, Look.RANDOM),
        _Form("://", r"://(?P<bare>[\w-]{20,200}+)(?::[\w-]{0,20}+)?@\w", Look.RANDOM),
    ],
    "a password in an address": [
        _Form("://", r"://[^\s:/]{0,100}+:(?P<bare>[^\s/]{5,200})@[\w\[]"),
        _Form("@tcp( @unix(", r"\w:(?P<bare>[^\s:]{5,100})@(?:tcp|unix)\("),
        _Form("oracle sqlplus expdp impdp", _ORACLE),
    ],
    "a password's hash": [_Form("$1$ $2 $5$ $6$ $y$ $apr1$ $argon2 pbkdf2", _HASH)],
    "a password": [
        _Form("admin root cred log account auth @", _AFTER_A_USER, Look.CHOSEN),
        _Form("auth login cred connect pdo", _IN_A_CALL, Look.ODD),
        _Form("identified password", _IN_SQL),
        _Form(":5432:", r":5432:[\w*-]{1,60}:[\w*-]{1,60}:(?P<bare>\S{5,100}+)"),  # .pgpass
        _Form("snmp", rf"community[ ]{VALUE}", Look.ODD),
    ],
    "a password on a command line": [
        _Form("-p /p -w -t -k", _AFTER_ANY_FLAG, Look.CHOSEN),
        _Form("echo printf", _PIPED),
        _Form("securestring", rf"(?i:ConvertTo-SecureString[ ](?:-String[ ])?){VALUE}"),
        _flag("mysql mariadb 7z unrar", "-p(?![ ])"),
        _flag("sshpass mongo login cqlsh beeline influx twine rabbitmqadmin", "-p[ ]?"),
        _flag("redis-cli valkey-cli", "-a[ ]"),
        _flag("sqlcmd bcp ipmitool mosquitto zip unzip", "-P[ ]?"),
        _flag("ldap", "-w[ ]?"),
        _flag("snmp", "-[AXc][ ](?!public)"),
        _flag("curl http lftp smbclient rpcclient", _USER_AND),
        _flag("openssl", r"-k[ ]|-pass\w{0,3}[ ]pass:"),
        _flag("htpasswd", r"-\w{0,3}b\w{0,3}[ ]\S++[ ]\S++[ ]"),
        _flag("rabbitmqctl net", r"(?:add_user[ ]|change_password[ ]|/user:)\S++[ ]"),
        _Form("kinit user", rf"\b(?:kinit[ ]\S++[ ]<<<|net[ ]user[ ]\S++)[ ]{VALUE}", Look.ODD),
        _flag("ssh-keygen", "-[NP][ ]"),
        _flag("xfreerdp db2 tacacs-server radius-server", r"/p:|user[ ]\S++[ ]using[ ]|key[ ]"),
    ],
}
_COOKIES = re.compile(r"(?:cookies?|\s-b)\b(?:[\"']?\]?[:= ])[^\n]*+")
_COOKIE = re.compile(r"(?<![\w.-])([\w.-]{1,60}+)(?:=|[\"']: ?[\"'])([\w%.+/:|~-]{12,}+=*+)")
_TRACKER = re.compile(r"_(?:g[aic]|fb|hj|utm|pk)|(?i:consent|expires|domain|path)")
_COLUMN = re.compile(r"[|,\t][ *]*+(?:password|secret|token)[ *]*+(?=[|,\t\r\n])")
_ROW = re.compile(r"(?<=\n).*")
_KEY_START = re.compile(r"BEGIN [A-Z\d ]{0,30}PRIVATE KEY|Private-Lines: \d|kind: Secret\b")
_KEY_END = re.compile(r"END [A-Z\d ]{0,30}PRIVATE KEY|\n---\n|\n```")
_KEY_DATA = re.compile(r"(?<![A-Za-z\d+/])(?:[A-Za-z\d+/]{20,}+=*+|[A-Za-z\d+/]{6,}+=++(?!\w))")
_KEY_TAIL = re.compile(r"\r?\n.{0,300}?(?<![\w+/])([A-Za-z\d+/]{2,19}+=*+)\r?\n.{0,300}?-END ")
_KEY_GAP = 300
"""So much may stand between two lines of a key: its headers, or the start of a log's line."""


def by_form(text: str, lowered: str) -> Iterator[tuple[str, int, int]]:
    """What each is, and where it starts and ends."""
    yield from _private_keys(text)
    yield from _in_tables(text, lowered)
    for what, forms in _FORMS.items():
        for hints, pattern, least in forms:
            if not hints or any(hint in lowered for hint in hints.split()):
                for value, at in map(value_of, re.finditer(pattern, text, re.VERBOSE)):
                    if look_of(value) >= least:
                        yield what, at, at + len(value)
    for header in _COOKIES.finditer(lowered) if "cookie" in lowered or "curl" in lowered else ():
        for cookie in _COOKIE.finditer(text, *header.span()):
            if not _TRACKER.match(cookie[1]) and look_of(cookie[2]) is Look.RANDOM:
                yield "a cookie", *cookie.span(2)


def _in_tables(text: str, lowered: str) -> Iterator[tuple[str, int, int]]:
    """The cells below a heading such as `Password`, in Markdown, CSV or what a database prints."""
    done = 0
    while heading := _COLUMN.search(lowered, done):
        bar, start = heading[0][0], text.rfind("\n", 0, heading.start()) + 1
        column, done = text.count(bar, start, heading.end()), len(text)
        for row in _ROW.finditer(text, heading.end()):
            cells, done = row[0].split(bar), row.end()
            if len(cells) > column and look_of(cell := cells[column].strip(" `\r")) >= Look.CHOSEN:
                yield "a password", (at := text.index(cell, row.start())), at + len(cell)
            elif not (cells[1:] or "--" in row[0]):
                break


def _private_keys(text: str) -> Iterator[tuple[str, int, int]]:
    """Each line of a key's data, whatever a log or a quotation has put between them."""
    done = 0
    while start := _KEY_START.search(text, done):
        done = start.end()
        if ALLOW in text[done : done + _KEY_GAP // 2]:
            continue  # One allowance at its top serves the whole key.
        while data := _KEY_DATA.search(text, done, done + 2 * _KEY_GAP):
            if data.start() > done + _KEY_GAP or _KEY_END.search(text, done, data.start()):
                break
            done = data.end()
            if data[0].endswith("=") or look_of(data[0]) is Look.RANDOM:
                yield "a private key", *data.span()
                if tail := _KEY_TAIL.match(text, done):  # The last line may be too short to tell.
                    yield "a private key", *tail.span(1)
