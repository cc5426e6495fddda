-- The index of a survey. The runs are the record, and this follows them.

-- What is said of the whole survey, as JSON.
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE observations (name TEXT PRIMARY KEY, json TEXT NOT NULL);

-- Those that are beyond chance in their own observation.
CREATE TABLE events (
    observation TEXT NOT NULL,
    t INTEGER NOT NULL,
    y INTEGER NOT NULL,
    x INTEGER NOT NULL,
    json TEXT NOT NULL,
    -- Its row of events.csv, as a JSON array.
    cells TEXT NOT NULL,
    -- Across the survey, counted from 0.
    family INTEGER,
    PRIMARY KEY (observation, t, y, x)
);

-- Numbers are little-endian float32.
CREATE TABLE cards (
    observation TEXT NOT NULL,
    t INTEGER NOT NULL,
    y INTEGER NOT NULL,
    x INTEGER NOT NULL,
    -- The peak's sample, binned.
    sample BLOB NOT NULL,
    -- The part of it that is drawn, and the usual pixel's.
    curve BLOB NOT NULL,
    usual BLOB NOT NULL,
    -- A square of bytes round the peak, from the bottom row; 0 is missing.
    close_up BLOB NOT NULL,
    PRIMARY KEY (observation, t, y, x)
);
