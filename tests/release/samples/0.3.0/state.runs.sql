BEGIN TRANSACTION;
CREATE TABLE changes (
    run, bug, name, issue, action, file_before, issue_before, after, rejected,
    PRIMARY KEY (run, bug)
);
INSERT INTO "changes" VALUES(1,'bug-1','bug-1.md',1,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(1,'bug-2','bug-2.md',2,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(1,'bug-3','bug-3.md',3,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(1,'bug-4','bug-4.md',4,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(1,'bug-5','bug-5.md',5,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(1,'bug-6','bug-6.md',6,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(1,'bug-7','bug-7.md',7,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(1,'bug-8','bug-8.md',8,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(1,'bug-9','bug-9.md',9,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(2,'bug-10','bug-10.md',10,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(3,'bug-11','bug-11.md',11,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(3,'bug-12','bug-12.md',12,'created',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(4,'issue-13','issue-13.md',13,'imported',NULL,NULL,NULL,NULL);
INSERT INTO "changes" VALUES(4,'bug-12','bug-12.md',12,'pulled','["bug-12: worker 12 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open", "status_note": "Waits for a disk."}, ["id", "status", "status_note", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev"]]',NULL,'["bug-12: worker 12 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "fixed", "status_note": "Waits for a disk."}, ["id", "status", "status_note"]]',NULL);
INSERT INTO "changes" VALUES(4,'bug-1','bug-1.md',1,'pulled','["bug-1: worker 1 hangs", "Like bug-3, with --sim=<file>.\n\n#1 0x55 in main\n\n## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open", "severity": "high", "tags": ["crash"], "assignees": ["mate"], "milestone": "v1", "related": ["bug-2"]}, ["id", "status", "severity", "tags", "assignees", "milestone", "related", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev"]]',NULL,'["bug-1: worker 1 hangs", "Like bug-3, with --sim=<file>.\n\n#1 0x55 in main\n\n## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nRestart it.", {"status": "open", "severity": "high", "tags": ["crash"], "assignees": ["mate"], "milestone": "v1", "related": ["bug-2"]}, ["id", "status", "severity", "tags", "assignees", "milestone", "related"]]',NULL);
INSERT INTO "changes" VALUES(5,'bug-5','bug-5.md',5,'merged','["bug-5: worker 5 hangs", "## Description\nThe worker answers late.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open", "seen": {"count": "02", "on": ["arm", "x86"]}}, ["id", "status", "host", "seen", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev"]]','["bug-5: worker 5 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nAdd a timeout.", {"status": "open", "seen": {"count": "02", "on": ["arm", "x86"]}}, ["id", "status", "seen"]]','["bug-5: worker 5 hangs", "## Description\nThe worker answers late.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nAdd a timeout.", {"status": "open", "seen": {"count": "02", "on": ["arm", "x86"]}}, ["id", "status", "host", "seen", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev", "id", "status", "seen"]]',NULL);
INSERT INTO "changes" VALUES(6,'bug-6','bug-6.md',6,'pulled','["bug-6: worker 6 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nMend it.", {"status": "open"}, ["id", "status", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev"]]',NULL,'["bug-6: worker 6 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nReplace it.", {"status": "open"}, ["id", "status", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev", "id", "status"]]','["bug-6: worker 6 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nMend it.", {"status": "open"}, ["id", "status", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev", "id", "status"]]');
INSERT INTO "changes" VALUES(7,'bug-11','bug-11.md',11,'pushed',NULL,'["bug-11: worker 11 hangs", "It prints &#060; for a <b.\n\n## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open", "updated": "2026-03-01T09:00"}, ["id", "status", "updated"]]','["bug-11: worker 11 hangs", "It prints &#060; for a <b.\n\n## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nWait longer.", {"status": "open", "updated": "2026-03-01T10:00"}, ["id", "status", "updated", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev"]]',NULL);
INSERT INTO "changes" VALUES(7,'bug-19','bug-19.md',9,'pushed',NULL,'["bug-9: worker 9 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open"}, ["id", "status"]]','["bug-19: worker 9 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open"}, ["id", "status", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev"]]',NULL);
INSERT INTO "changes" VALUES(8,'bug-7','bug-7.md',7,'pulled','["It rattles", "# It rattles\n\n## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open", "tags": ["#regression"], "updated": "2026-03-01T09:00"}, ["title", "status", "tags", "updated", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev"]]',NULL,'["It rattles loudly", "# It rattles loudly\n\n## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open", "tags": ["#regression", "#ui"], "updated": "2026-03-01T09:00"}, ["title", "status", "tags", "updated"]]',NULL);
INSERT INTO "changes" VALUES(9,'bug-2','bug-2.md',2,'pushed',NULL,'["bug-2: worker 2 hangs", "## Description\nThe worker stops answering.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open"}, ["id", "status"]]','["bug-2: worker 2 hangs", "## Description\nThe worker answers slowly.\n\n## Steps\n- [ ] start the worker\n- [ ] send a job\n\n## Fix\nNone yet.", {"status": "open"}, ["id", "status", "gitea_issue", "gitea_synced_status", "gitea_synced_hash", "gitea_synced_rev"]]',NULL);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('success in @PROJECT@/bugs','{"time": "2026-12-31T13:42:15Z", "command": "pull"}');
INSERT INTO "meta" VALUES('waiting in @PROJECT@/bugs','null');
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, started, command, folder, exit_code, error
);
INSERT INTO "runs" VALUES(1,'2026-12-31T13:41:57Z','push','@PROJECT@/bugs',0,NULL);
INSERT INTO "runs" VALUES(2,'2026-12-31T13:41:59Z','push','@PROJECT@/bugs',0,NULL);
INSERT INTO "runs" VALUES(3,'2026-12-31T13:42:00Z','sync','@PROJECT@/bugs',0,NULL);
INSERT INTO "runs" VALUES(4,'2026-12-31T13:42:03Z','sync','@PROJECT@/bugs',0,NULL);
INSERT INTO "runs" VALUES(5,'2026-12-31T13:42:04Z','sync','@PROJECT@/bugs',3,NULL);
INSERT INTO "runs" VALUES(6,'2026-12-31T13:42:05Z','resolve','@PROJECT@/bugs',0,NULL);
INSERT INTO "runs" VALUES(7,'2026-12-31T13:42:07Z','sync','@PROJECT@/bugs',0,NULL);
INSERT INTO "runs" VALUES(8,'2026-12-31T13:42:09Z','pull','@PROJECT@/bugs',0,NULL);
INSERT INTO "runs" VALUES(9,'2026-12-31T13:42:10Z','push','@PROJECT@/bugs',0,NULL);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',9);
COMMIT;
PRAGMA user_version = 1;
