-- A student is named by the id that they had first, so that renaming them changes nothing here.
CREATE TABLE IF NOT EXISTS link (
    role TEXT, person TEXT, salt TEXT NOT NULL, digest TEXT NOT NULL UNIQUE, PRIMARY KEY (role, person)
);
CREATE TABLE IF NOT EXISTS session (digest TEXT PRIMARY KEY, link TEXT NOT NULL, expires TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS session_by_age ON session (expires);
CREATE TABLE IF NOT EXISTS setting (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS receipt (
    id TEXT PRIMARY KEY, assignment TEXT NOT NULL, student TEXT NOT NULL, received_at TEXT NOT NULL,
    digest TEXT NOT NULL, size INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS receipt_by_student ON receipt (assignment, student);
CREATE TABLE IF NOT EXISTS file (receipt TEXT, name TEXT, content BLOB NOT NULL, PRIMARY KEY (receipt, name));
CREATE TABLE IF NOT EXISTS result (receipt TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS answer (
    assignment TEXT, student TEXT, name TEXT, text TEXT NOT NULL, saved_at TEXT NOT NULL,
    PRIMARY KEY (assignment, student, name)
);
CREATE TABLE IF NOT EXISTS sitting (
    assignment TEXT, student TEXT, started_at TEXT NOT NULL, settled INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (assignment, student)
);
CREATE TABLE IF NOT EXISTS shown (assignment TEXT, student TEXT, shown_at TEXT NOT NULL, PRIMARY KEY (assignment, student));
CREATE TABLE IF NOT EXISTS lti (kind TEXT, key TEXT, content BLOB NOT NULL, PRIMARY KEY (kind, key));
CREATE TABLE IF NOT EXISTS chore (
    id INTEGER PRIMARY KEY AUTOINCREMENT, assignment TEXT NOT NULL, title TEXT NOT NULL, started_at TEXT NOT NULL,
    status TEXT NOT NULL, seen INTEGER NOT NULL DEFAULT 0, step TEXT NOT NULL DEFAULT '',
    done INTEGER NOT NULL DEFAULT 0, total INTEGER NOT NULL DEFAULT 0, request BLOB NOT NULL, outcome BLOB
);
CREATE TABLE IF NOT EXISTS lease (
    assignment TEXT, pile TEXT, handle TEXT, unit TEXT NOT NULL, page TEXT NOT NULL, person TEXT NOT NULL,
    until TEXT NOT NULL, PRIMARY KEY (assignment, pile, handle)
);
CREATE TABLE IF NOT EXISTS marker_limit (person TEXT PRIMARY KEY, places BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS note (
    id TEXT PRIMARY KEY, assignment TEXT NOT NULL, student TEXT NOT NULL, item TEXT NOT NULL, kind TEXT NOT NULL,
    person TEXT NOT NULL, text TEXT NOT NULL, at TEXT NOT NULL, reply TEXT NOT NULL, closed_at TEXT
);
CREATE INDEX IF NOT EXISTS note_by_student ON note (assignment, student);
