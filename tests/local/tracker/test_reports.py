"""What `new --body-file` makes of a few words, a log or a draft."""

import pytest

from gitea_sync.local.tracker.logs import with_log_fenced

LOGS = [
    "==71==ERROR: AddressSanitizer: SEGV\n    #0 0x4f2a in main a.c:3\n\nSUMMARY: SEGV a.c:3",
    'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    f()\nKeyError: 1',
    "java.io.IOException: closed\n\tat a.B.c(B.java:12)",
    "--- FAIL: TestLease (0.00s)\n    lease_test.go:12: got 1\nFAIL",
    "# example.com/app\n./main.go:3:1: undefined: x",
    "#\n# A fatal error has been detected:\n#\n#  SIGSEGV (0xb) at pc=0x00007f, pid=71, tid=72\n#",
    "2026-05-01 11:20:00 started\n2026-05-01 11:20:01 gave up.",
    "make[1]: *** [Makefile:12: all] 2\nmake: *** [Makefile:3: top] 2",
    "===== FAILURES =====\n\nE   assert 1 == 2\n\nFAILED test_a.py::test_b",
    "error: linking failed",
]
PROSE = [
    "It hangs.\nThen it stops at a.c:12: twice.",
    "it crashes\nwhen I click\non save",
    "1. Run `a --b=1`\n2. See 12:00:00",
    "Examples:\n* BUG-7256\n* BUG-15904",
    "See\nhttps://example.com/a/b/1234-5678",
    "保存すると\n落ちます。",
    "See:\n```\n12:00:01 ERROR stuck\n```",
    "## Log\n12:00:01 ERROR stuck",
]


@pytest.fixture
def filed(local, stdin):
    local.add(1, severity="leak")

    def new(text, *arguments, code=0):
        stdin(text)
        result = local.run("new", "--body-file", "-", *arguments, code=code)
        return result.err if code else local.file(2)

    return new


@pytest.mark.parametrize("log", LOGS)
def test_a_log_is_fenced_under_the_first_heading(filed, log):
    expected = f"## Description\n```\n{log}\n```\n\n## Steps\n\n## Fix\nRetry."
    assert filed(f"{log}\n", "It dies", "--set", "fix=Retry.").record.text == expected


@pytest.mark.parametrize("log", LOGS)
def test_sentences_around_a_log_stay_prose(log):
    around = "**Observed:** it dies\n\n{}\n\nIt should not."
    assert with_log_fenced(around.format(log)) == around.format(f"```\n{log}\n```")


@pytest.mark.parametrize("text", PROSE)
def test_prose_is_not_fenced(text):
    assert with_log_fenced(text) == text


@pytest.mark.parametrize("given", [[], ["It dies"]])
@pytest.mark.parametrize(
    "draft",
    [
        "---\nid: bug-77\nseverity: crash\ngitea_issue: 5\n---\n# bug-77: It dies\n\n## Log\nNone.",
        "\ufeff---\r\ntitle: It dies\r\nSeverity: crash\r\n---\r\n# It dies\r\n## Log\r\nNone.\r\n",
        '--- severity: "crash" --- # It dies ## Log None.',
    ],
)
def test_a_drafts_frontmatter_and_title_are_taken_over(filed, draft, given):
    file = filed(draft, *given)
    assert (file.id, file.keys.issue, file.record.title) == ("bug-2", None, "bug-2: It dies")
    assert file.record.fields == {"status": "open", "severity": "crash"}
    assert file.record.text == "## Log\nNone."


def test_a_drafts_title_is_not_dropped_in_silence(local, stdin):
    stdin("# It dies\n\nOften.")
    assert "`It dies`" in local.run("new", "It hangs", "--body-file", "-").err
    assert local.record().title == "It hangs"


def test_a_first_heading_that_is_a_section_is_no_title(filed):
    text = filed("# Description\n\nIt does.", "It dies").record.text
    assert text == "## Description\nIt does.\n\n## Steps\n\n## Fix"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("café au lait".encode("cp1252"), "is not UTF-8"),
        ("---\nstatus: [a, b]\n---\n# It dies", "line 2 of the draft"),
        ("---\nseverity: odd\n---\n# It dies", "no value of `severity`"),
        ("---\ngitea_sync: false\n---\n# Private", "add `gitea_sync: false` in the editor"),
        ("Only words.", "needs a title"),
    ],
)
def test_bad_input_files_nothing(local, filed, text, cause):
    local.configure('[values]\nseverity = ["leak"]\n')
    assert cause in filed(text, code=2)
    assert not local.path(2).exists()


def test_a_log_that_prints_markdown_is_fenced_whole():
    log = "12:00:01 ERROR cannot render\n```\n## Fix\n12:00:02 FATAL"
    assert with_log_fenced(log) == f"````\n{log}\n````"
