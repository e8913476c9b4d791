-- A version's npm packages, as one module. Versions with the same ones share a row.
CREATE TABLE bundles (
    digest TEXT PRIMARY KEY,
    lock   TEXT NOT NULL, -- JSON
    code   TEXT NOT NULL
) STRICT;

-- The statements that follow `javascript`, in place of the imports that were taken out of it.
ALTER TABLE versions ADD COLUMN imports TEXT;
ALTER TABLE versions ADD COLUMN bundle TEXT REFERENCES bundles (digest);

CREATE INDEX versions_by_bundle ON versions (bundle) WHERE bundle IS NOT NULL;

CREATE TRIGGER drop_unused_bundle AFTER DELETE ON versions WHEN old.bundle IS NOT NULL
BEGIN
    DELETE FROM bundles
    WHERE digest = old.bundle AND NOT EXISTS (SELECT 1 FROM versions WHERE bundle = old.bundle);
END;
