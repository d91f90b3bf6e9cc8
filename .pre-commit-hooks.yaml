- id: gitea-sync-check
  name: gitea-sync check
  description: Validate the bug folder, with no server or token.
  entry: gitea-sync check
  language: python
  types: [markdown]
  # The config names the folder, and a duplicate id shows only when all of it is read.
  pass_filenames: false
