"""Gitea's HTTP API: the client, its retries and paging, labels and milestones."""
