"""The verdict for a pairing, which is a conflict wherever the file's keys cannot be relied on."""

from collections.abc import Callable
from dataclasses import replace

from gitea_sync.core.decide import Past, Verdict, Version, decide
from gitea_sync.core.identity.evidence import has_lost_a_write
from gitea_sync.core.identity.pairing import Pairing
from gitea_sync.core.keys import SyncKeys
from gitea_sync.core.merge import Side
from gitea_sync.core.reading import Rules
from gitea_sync.core.state import Basis, State


def verdict_for(
    file: Version,
    pairing: Pairing,
    past: Past,
    rules: Rules,
    private: frozenset[str],
    prefer: Side,
    trusted: Callable[[], bool],
) -> Verdict:
    issue, body = pairing.issue, pairing.body

    def going_by(keys: SyncKeys, doubt: Basis | None = None) -> Verdict:
        version = replace(file, keys=keys)
        return decide(version, issue, body, past, rules, private, prefer, trusted, doubt)

    verdict = going_by(pairing.keys)
    if verdict.state is State.IN_SYNC:
        return verdict
    in_doubt = replace(pairing.keys, status=None), Basis.KEYS_DROPPED
    if pairing.may_be_old and verdict.target.hash != verdict.remote.record.hash:
        return going_by(*in_doubt)
    if pairing.dropped:
        # Either an editor dropped the latest keys, or it saved a buffer from before them.
        latest = going_by(pairing.dropped)
        if verdict.state is State.CONFLICT and past.wrote_only_keys():
            return latest
        if verdict.state is not State.CONFLICT and latest.target.hash != verdict.target.hash:
            return going_by(*in_doubt)
    takes_from_gitea = verdict.target.hash != verdict.local.hash
    if takes_from_gitea and has_lost_a_write(replace(file, keys=pairing.keys), issue, body, past):
        return going_by(pairing.keys, Basis.FILE_AHEAD)
    return verdict
