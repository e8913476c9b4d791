ALTER TABLE capabilities ADD COLUMN paused INTEGER NOT NULL DEFAULT 0; -- its schedule, by the owner
ALTER TABLE capabilities ADD COLUMN hook_hash BLOB;                    -- SHA-256 of the key in its hook's URL
ALTER TABLE capabilities ADD COLUMN hook_created_at INTEGER;

ALTER TABLE cloudflare_scripts ADD COLUMN cron TEXT; -- the Cron Trigger that it has, or may have

CREATE TABLE schedules (
    capability TEXT PRIMARY KEY REFERENCES capabilities (name) ON DELETE CASCADE,
    progress   TEXT NOT NULL,             -- JSON
    failures   INTEGER NOT NULL DEFAULT 0 -- the latest runs that failed, in a row
) STRICT;

-- A row is written before its run begins, as that of one that was interrupted.
CREATE TABLE runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    capability TEXT NOT NULL REFERENCES capabilities (name) ON DELETE CASCADE,
    started_at INTEGER NOT NULL,
    running    INTEGER NOT NULL,
    run        TEXT NOT NULL -- JSON, as the API gives it
) STRICT;

CREATE INDEX runs_by_capability ON runs (capability, id);

CREATE TABLE inbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    capability TEXT NOT NULL,
    at         INTEGER NOT NULL,
    read       INTEGER NOT NULL,
    title      TEXT NOT NULL,
    body       TEXT NOT NULL
) STRICT;

CREATE INDEX inbox_by_capability ON inbox (capability, read);

-- The three below are copies of what is in memory, made in the background.

CREATE TABLE logs (
    id         INTEGER PRIMARY KEY,
    capability TEXT NOT NULL, -- or an MCP server
    entry      TEXT NOT NULL -- JSON, as the API gives it
) STRICT;

CREATE INDEX logs_by_capability ON logs (capability, id);

CREATE TRIGGER logs_go_with_their_capability AFTER DELETE ON capabilities BEGIN
    DELETE FROM logs WHERE capability = OLD.name;
END;

CREATE TABLE failed_calls (
    id       INTEGER PRIMARY KEY,
    category INTEGER NOT NULL,
    call     TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE chart_buckets (
    step_ms INTEGER NOT NULL,
    place   INTEGER NOT NULL, -- in a ring, which bounds the table
    bucket  TEXT NOT NULL,    -- JSON
    PRIMARY KEY (step_ms, place)
) STRICT;
