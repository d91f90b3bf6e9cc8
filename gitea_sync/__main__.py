from gitea_sync.cli import main

main()
