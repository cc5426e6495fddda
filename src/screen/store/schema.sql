-- Format 2 of screening.sqlite. Times are seconds since 1970, UTC. Arrays are little-endian float32.

-- The files and folders that have been screened.
CREATE TABLE inputs (path TEXT PRIMARY KEY) STRICT;
-- 'root' is the folder that frames are named from; 'unfinished' is there until a run has read all;
-- 'runs' counts those that changed a frame; 'share' marks a shard; 'redo N' holds the name of who may redo action N.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- Small rows only, so that all of them load at once. A row is never deleted: labels refer to it.
CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,      -- ends in ' (replaced N)' if the file now holds other pixels
    present INTEGER NOT NULL,       -- 0 once the file is gone
    bytes INTEGER,                  -- with modified_ns, tells a changed file; NULL to read it again
    modified_ns INTEGER,
    features_version INTEGER NOT NULL,
    site TEXT,
    time INTEGER,
    problem TEXT,                   -- why it is unreadable; the columns below are then NULL
    storage TEXT,
    width INTEGER,
    height INTEGER,
    fingerprint INTEGER,            -- XXH3 of the pixels, seeded with the width
    disk BLOB,                      -- x, y, radius, brightness and, since format 2, grain and 64 bytes
                                    -- of likeness; NULL if none was found
    measures BLOB,                  -- one for each check of auto; format 1 has the first ten
    extents BLOB
) STRICT;
CREATE INDEX gone_frames ON frames (fingerprint) WHERE NOT present;

CREATE TABLE previews (
    frame INTEGER PRIMARY KEY REFERENCES frames,
    faults BLOB NOT NULL,           -- auto's maps, as measure/faults.rs says
    thumbnail_jpeg BLOB NOT NULL
) STRICT;

CREATE TABLE cell_means (
    frame INTEGER NOT NULL REFERENCES frames,
    grid INTEGER NOT NULL,
    means BLOB NOT NULL,
    PRIMARY KEY (frame, grid)
) STRICT;

-- One key press, import, merge or undo.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    who TEXT NOT NULL,
    time INTEGER NOT NULL,
    undoes INTEGER UNIQUE REFERENCES actions
) STRICT;

-- A frame's label is its last row here whose action has not been undone. A frame with none
-- shows the label of those that have the same fingerprint.
CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    frame INTEGER NOT NULL REFERENCES frames,
    class TEXT,                     -- normal, anomalous or unsure; NULL takes the label off
    kind TEXT NOT NULL,
    who TEXT NOT NULL,              -- whose opinion it is, and since when: a colleague's, if merged
    time INTEGER NOT NULL,
    source TEXT NOT NULL,           -- review, import or merge
    fingerprint INTEGER             -- of the pixels that were labelled
) STRICT;
CREATE INDEX labels_by_action ON labels (action);
CREATE INDEX labels_by_frame ON labels (frame);

CREATE TRIGGER labels_stay BEFORE DELETE ON labels BEGIN SELECT RAISE(ABORT, 'the label log only grows'); END;
CREATE TRIGGER labels_hold BEFORE UPDATE ON labels BEGIN SELECT RAISE(ABORT, 'the label log only grows'); END;
CREATE TRIGGER actions_stay BEFORE DELETE ON actions BEGIN SELECT RAISE(ABORT, 'the label log only grows'); END;
CREATE TRIGGER actions_hold BEFORE UPDATE ON actions BEGIN SELECT RAISE(ABORT, 'the label log only grows'); END;
