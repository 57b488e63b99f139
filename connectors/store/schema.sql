-- A column named seal holds the checksum of its row.
CREATE TABLE meta (key TEXT PRIMARY KEY, value, seal INTEGER) WITHOUT ROWID;

-- The names behind the numbers of a packed row, as a JSON list.
CREATE TABLE layouts (id INTEGER PRIMARY KEY, variables TEXT NOT NULL UNIQUE, seal INTEGER);

CREATE TABLE feeds (
    id INTEGER PRIMARY KEY, station TEXT NOT NULL, instrument TEXT NOT NULL,
    first INTEGER NOT NULL, last INTEGER NOT NULL, longest INTEGER NOT NULL,
    cadence INTEGER NOT NULL, closed INTEGER NOT NULL, received INTEGER NOT NULL,
    samples INTEGER NOT NULL, duplicates INTEGER NOT NULL, corrections INTEGER NOT NULL,
    remote INTEGER NOT NULL DEFAULT 0, retired INTEGER NOT NULL DEFAULT 0, seal INTEGER,
    UNIQUE (station, instrument));
CREATE TABLE feed_layouts (feed INTEGER, layout INTEGER, PRIMARY KEY (feed, layout)) WITHOUT ROWID;
CREATE TABLE feed_variables (feed INTEGER, name TEXT, PRIMARY KEY (feed, name)) WITHOUT ROWID;

-- Three tables of versions.Version: what results are made of, every other version that arrived,
-- and a list of those among them that are held.
CREATE TABLE samples (
    feed INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, revision INTEGER NOT NULL,
    layout INTEGER NOT NULL, vals BLOB NOT NULL, errs BLOB, flags TEXT,
    received INTEGER, arrival INTEGER, origin TEXT, mark INTEGER, seal INTEGER,
    UNIQUE (feed, start));
CREATE TABLE superseded (
    feed INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, revision INTEGER NOT NULL,
    layout INTEGER NOT NULL, vals BLOB NOT NULL, errs BLOB, flags TEXT,
    received INTEGER, arrival INTEGER, origin TEXT, mark INTEGER, seal INTEGER,
    UNIQUE (feed, start, arrival));
CREATE TABLE held (
    feed INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, revision INTEGER NOT NULL,
    layout INTEGER NOT NULL, vals BLOB NOT NULL, errs BLOB, flags TEXT,
    received INTEGER, arrival INTEGER, origin TEXT, mark INTEGER, seal INTEGER,
    UNIQUE (feed, start, arrival));

-- One row for each pair of Parquet files. unsaved_from is the first journal entry that they lack,
-- and no sample that starts in the partition ends after last.
CREATE TABLE partitions (
    feed INTEGER, start INTEGER, end INTEGER NOT NULL, in_store INTEGER NOT NULL,
    version INTEGER NOT NULL, unsaved_from INTEGER, unsaved_since INTEGER,
    last INTEGER NOT NULL DEFAULT -9000000000000000000, samples INTEGER NOT NULL DEFAULT 0,
    checksum TEXT, superseded_checksum TEXT, seal INTEGER,
    PRIMARY KEY (feed, start)) WITHOUT ROWID;
CREATE INDEX partitions_in_store ON partitions (feed) WHERE in_store;

CREATE TABLE quarantine (
    id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, received INTEGER NOT NULL,
    topic TEXT NOT NULL, reason TEXT NOT NULL, retry INTEGER NOT NULL, payload BLOB NOT NULL,
    arrival INTEGER, origin TEXT, seal INTEGER);
CREATE INDEX quarantine_by_topic ON quarantine (topic);
-- One row for each Parquet file of the quarantine.
CREATE TABLE quarantine_blocks (
    block INTEGER PRIMARY KEY, version INTEGER NOT NULL, saved INTEGER NOT NULL, checksum TEXT);

CREATE TABLE edits (
    id TEXT PRIMARY KEY, station TEXT NOT NULL, instrument TEXT NOT NULL, body BLOB NOT NULL,
    seal INTEGER);

-- numbers holds the values, then the errors, then the coverages.
CREATE TABLE series (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, owner TEXT NOT NULL, part TEXT NOT NULL,
    seal INTEGER, UNIQUE (name, owner, part));
CREATE TABLE results (
    series INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, final INTEGER NOT NULL,
    layout INTEGER NOT NULL, numbers BLOB NOT NULL, labels TEXT, seal INTEGER,
    UNIQUE (series, start));
CREATE TABLE documents (
    owner TEXT NOT NULL, name TEXT NOT NULL, body BLOB NOT NULL, seal INTEGER,
    UNIQUE (owner, name));
CREATE TABLE health (
    owner TEXT, subject TEXT, state TEXT NOT NULL, message TEXT NOT NULL, since INTEGER NOT NULL,
    PRIMARY KEY (owner, subject)) WITHOUT ROWID;
CREATE TABLE events (
    owner TEXT, kind TEXT, subject TEXT, start INTEGER, end INTEGER NOT NULL,
    active INTEGER NOT NULL, message TEXT NOT NULL,
    PRIMARY KEY (owner, kind, subject, start)) WITHOUT ROWID;

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, step TEXT NOT NULL, owner TEXT NOT NULL,
    key TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL,
    failed INTEGER, error TEXT);
CREATE INDEX tasks_by_key ON tasks (step, owner, key, start);
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, sink TEXT NOT NULL, payload BLOB NOT NULL);
CREATE INDEX outbox_by_sink ON outbox (sink)
