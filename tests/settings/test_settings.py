import shutil
import tomllib
from pathlib import Path

import pytest

from gitea_sync import Settings, load_settings
from gitea_sync.errors import UsageError
from gitea_sync.git.routes import Remote, parse_remote
from gitea_sync.settings.credentials import Token, find_token, save_token
from gitea_sync.settings.validation import setting_names
from tests.support.clone import Clone

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"
SERVER = "https://git.example.com"


@pytest.fixture
def project(tmp_path):
    return Clone.create(tmp_path / "project", {})


def test_the_example_shows_every_setting_with_its_default(project):
    shutil.copy(EXAMPLE, project.root / "gitea-sync.toml")
    loaded = load_settings(cwd=project.root)
    origin = {name: getattr(loaded, name) for name in ("cwd", "root", "file", "url_from_file")}
    assert loaded == Settings(dir=project.bugs, **origin)
    values = tomllib.loads(EXAMPLE.read_text())
    names = [[f"{k}.{n}" for n in v] if isinstance(v, dict) else [] for k, v in values.items()]
    shown = [name for key, group in zip(values, names, strict=True) for name in group or [key]]
    assert sorted(shown) == sorted(setting_names())


def test_flags_then_the_environment_then_the_file_then_the_remote(project, monkeypatch):
    project.git("remote", "add", "origin", f"{SERVER}/team/remote.git")
    assert load_settings(cwd=project.bugs).repo == "team/remote"
    project.configure('repo = "team/file"\ndir = "tickets"\n[import]\nissues = "all"\n')
    settings = load_settings(cwd=project.bugs)
    assert (settings.url, settings.repo) == (SERVER, "team/file")
    assert settings.dir == project.root / "tickets"
    monkeypatch.setenv("GITEA_SYNC_REPO", "team/env")
    monkeypatch.setenv("GITEA_SYNC_IMPORT__COMMENTS", "false")
    settings = load_settings(cwd=project.bugs)
    assert (settings.repo, settings.import_.comments, settings.import_.issues) == (
        "team/env",
        False,
        "all",
    )
    assert load_settings(cwd=project.bugs, repo="team/flag").repo == "team/flag"


def test_gitea_actions_own_variables(monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", SERVER)
    monkeypatch.setenv("GITHUB_REPOSITORY", "team/ci")
    assert load_settings().url == ""
    monkeypatch.setenv("GITEA_ACTIONS", "true")
    assert (load_settings().url, load_settings().repo) == (SERVER, "team/ci")


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("https://kim:pw@git.example.com/team/app.git", SERVER),
        ("http://git.example.com:3000/gitea/team/app/", "http://git.example.com:3000/gitea"),
        ("git@git.example.com:team/app.git", SERVER),
        ("ssh://git@git.example.com:2222/team/app.git", SERVER),
        ("/srv/git/team/app.git", None),
        ("file:///srv/team/app", None),
    ],
)
def test_what_a_remote_implies(address, url):
    assert parse_remote(address) == (url and Remote(url, "team/app"))


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('dir = ""', "`dir` is empty"),
        ("max_change = 1", "did you mean `max_changes`"),
        ("[labels]\nscope = []", "did you mean `labels.scoped`"),
        ('on_close = "x"', "did you mean `status.on_close`"),
        ('[import]\nid = "../{number}"', "`import.id` is wrong"),
        ('token = "hush-hush"', "never goes in the config"),
        ('url = "https://kim:hush-hush@git.example.com"', "must not hold credentials"),
        ('url = "git.example.com"', "like https://"),
        ('create = "some"', "'all' or 'open'"),
        ('private_fields = ["title"]', "cannot be private"),
        ('private_fields = ["State"]', "cannot be private"),
        ('private_fields = ["customer, email"]', "quotes of its own"),
        ('[values]\nprivate_fields = ["customer"]', "move it above"),
        ('url = "http://127.0.0.1:1"\nrepo = "a/b"\ndir = "~nobody9/x"', "no folder"),
        ("url = ", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_explained(project, toml, message):
    project.configure(toml)
    result = project.run("status", code=2)
    assert message in result.err and "hush" not in result.err


def test_a_config_cannot_redirect_the_environments_token(project, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", "from-environment")
    project.configure(f'url = "{SERVER}"\nrepo = "a/b"\n')
    with pytest.raises(UsageError, match="is not sent"):
        find_token(load_settings(cwd=project.root))
    assert find_token(load_settings(cwd=project.root, url=SERVER)).secret == "from-environment"
    project.git("remote", "add", "origin", "git@git.example.com:a/b.git")
    assert find_token(load_settings(cwd=project.root)).secret == "from-environment"
    project.configure('url = "http://git.example.com"\nrepo = "a/b"\n')
    with pytest.raises(UsageError, match="is not sent"):
        find_token(load_settings(cwd=project.root))


def test_the_order_of_token_sources(home, monkeypatch):
    def secret(url=SERVER, **flags):
        token = find_token(load_settings(url=url, **flags))
        return token and token.secret

    (tea := home / ".config" / "tea").mkdir(parents=True)
    (tea / "config.yml").write_text(f"logins:\n- name: x\n  url: {SERVER}/\n  token: from-tea\n")
    assert (secret(), secret(f"{SERVER}:8443")) == ("from-tea", None)
    assert save_token(SERVER, Token.of("was-saved", "test")).stat().st_mode & 0o777 == 0o600
    assert secret() == "was-saved"
    for name in ("GITEA_TOKEN", "GITEA_SYNC_TOKEN"):
        monkeypatch.setenv(name, f"from-{name}")
        assert secret() == f"from-{name}"
    (home / "token").write_text("from-a-file\n")
    assert secret(token_file=home / "token") == "from-a-file"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_and_a_token_file_are_decoded_as_bug_files_are(project, encoding):
    (project.root / "gitea-sync.toml").write_text('exclude = ["brouillé"]\r\n', encoding)
    (project.root / "token").write_text("hush\r\n", encoding)
    loaded = load_settings(cwd=project.root, token_file="token")
    assert (loaded.exclude, find_token(loaded).secret) == (("brouillé",), "hush")


def test_a_config_in_another_encoding_is_refused(project):
    (project.root / "gitea-sync.toml").write_text('exclude = ["brouillé"]\n', "cp1252")
    with pytest.raises(UsageError, match=r"gitea-sync\.toml:1: .*0xE9.*save the file as UTF-8"):
        load_settings(cwd=project.root)
