-- What each MCP server said of itself when it last ran, so that finding a tool starts nothing.
CREATE TABLE server_listings (
    server  TEXT PRIMARY KEY,
    listing TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE tool_grants (
    tool        TEXT NOT NULL, -- SERVER.TOOL
    agent       TEXT NOT NULL REFERENCES agents (name) ON DELETE CASCADE,
    state       TEXT NOT NULL, -- JSON, as the API gives it
    fingerprint TEXT NOT NULL,
    at          INTEGER NOT NULL,
    PRIMARY KEY (tool, agent)
) STRICT;
