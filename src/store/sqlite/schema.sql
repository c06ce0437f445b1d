-- Format version 1. Times are milliseconds since 1970.

CREATE TABLE sessions (
    key    BLOB PRIMARY KEY,
    id     BLOB NOT NULL,
    active INTEGER NOT NULL
) WITHOUT ROWID;

-- Ids are never reused, so a reader or a writer that outlives its row can't meet another's chunks.
CREATE TABLE artifacts (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    locator    TEXT,    -- NULL while it is being written or removed
    time       INTEGER, -- when it was saved; while being written, the last write; while being removed, NULL
    size       INTEGER,
    hash       BLOB,
    checksum   INTEGER,
    tool       TEXT,
    call_id    TEXT,
    label      TEXT,
    name       TEXT,
    line_index BLOB
);
CREATE INDEX unfinished ON artifacts (time) WHERE locator IS NULL;

CREATE TABLE chunks (
    id       INTEGER PRIMARY KEY, -- artifact << 24 | position
    checksum INTEGER NOT NULL,
    data     BLOB NOT NULL
);

CREATE TABLE holdings (
    locator  TEXT NOT NULL,
    session  BLOB NOT NULL,
    grantor  BLOB NOT NULL, -- empty for the session's own save
    artifact INTEGER NOT NULL,
    PRIMARY KEY (locator, session, grantor)
) WITHOUT ROWID;
CREATE INDEX by_session ON holdings (session, artifact);
