/** Format N is reached by running the first N of these. One that has been released never changes. */
export const MIGRATIONS: readonly string[] = [
  `
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE sequences (name TEXT PRIMARY KEY, latest INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO sequences VALUES ('events', 0), ('wakes', 0), ('views', 0);

-- Revisions. A node's row holds from since_serial up to, and not including, until_serial.
CREATE TABLE revisions (
  serial INTEGER PRIMARY KEY, at INTEGER NOT NULL, who TEXT NOT NULL, git_commit TEXT, summary TEXT NOT NULL,
  settings TEXT NOT NULL, variables TEXT NOT NULL
);
CREATE TABLE identities (uid INTEGER PRIMARY KEY, address TEXT NOT NULL);
CREATE INDEX identities_by_address ON identities (address);
CREATE TABLE nodes (
  uid INTEGER NOT NULL, since_serial INTEGER NOT NULL, until_serial INTEGER, spec TEXT NOT NULL,
  PRIMARY KEY (uid, since_serial)
);
CREATE TABLE files (digest TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE literals (name TEXT PRIMARY KEY, sealed TEXT NOT NULL);

-- Events. trace is null where it is the event's own id with another prefix.
CREATE TABLE events (
  seq INTEGER PRIMARY KEY, id TEXT NOT NULL, at INTEGER NOT NULL, source INTEGER NOT NULL, type TEXT NOT NULL,
  hops INTEGER NOT NULL, trace TEXT, cause TEXT, cause_route INTEGER, happening TEXT, bytes INTEGER NOT NULL,
  body TEXT NOT NULL
);
CREATE INDEX events_by_id ON events (id);
CREATE INDEX events_by_time ON events (at);
CREATE INDEX events_by_source ON events (source);
CREATE INDEX events_by_trace ON events (trace) WHERE trace IS NOT NULL;
CREATE TABLE unrouted (seq INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);
CREATE TABLE routings (last_seq INTEGER PRIMARY KEY, first_seq INTEGER NOT NULL, serial INTEGER NOT NULL);
CREATE TABLE cursors (source INTEGER PRIMARY KEY, scope TEXT NOT NULL, position TEXT NOT NULL);
-- Transforms' memory and senders' delivery ids. A key starts with its node's uid and a colon.
CREATE TABLE memories (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX memories_by_expiry ON memories (expires_at);

-- What each route did with each event that it matched.
CREATE TABLE outcomes (
  event INTEGER NOT NULL, route INTEGER NOT NULL, actor INTEGER NOT NULL, serial INTEGER NOT NULL,
  state TEXT NOT NULL, at INTEGER NOT NULL, bytes INTEGER NOT NULL, key TEXT, due_at INTEGER, released INTEGER,
  wake INTEGER, view_id INTEGER, reason TEXT, steps TEXT,
  PRIMARY KEY (event, route)
) WITHOUT ROWID;
CREATE INDEX outcomes_waiting ON outcomes (route, key, event) WHERE state = 'waiting';
CREATE INDEX outcomes_pending ON outcomes (route, due_at, event) WHERE state = 'pending';
CREATE INDEX outcomes_held ON outcomes (route, event) WHERE state = 'held';
CREATE TABLE views (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE wake_groups (
  id TEXT PRIMARY KEY, route INTEGER NOT NULL, key TEXT NOT NULL, actor INTEGER NOT NULL, waiting INTEGER NOT NULL,
  first_at INTEGER NOT NULL, last_at INTEGER NOT NULL, woke_at INTEGER, run_at INTEGER, due_at INTEGER
) WITHOUT ROWID;
CREATE INDEX wake_groups_by_due ON wake_groups (route, due_at);
CREATE TABLE timers (route INTEGER PRIMARY KEY, spent TEXT NOT NULL, free_at INTEGER NOT NULL, due_at INTEGER);
CREATE INDEX timers_by_due ON timers (due_at) WHERE due_at IS NOT NULL;

-- Wakes. siding is -1, or the route whose own queue it was moved to; those of one lane run in order.
CREATE TABLE wakes (
  seq INTEGER PRIMARY KEY, id TEXT NOT NULL, route INTEGER NOT NULL, actor INTEGER NOT NULL, siding INTEGER NOT NULL,
  serial INTEGER NOT NULL, lane TEXT, batched INTEGER NOT NULL, bytes INTEGER NOT NULL, created_at INTEGER NOT NULL,
  state TEXT NOT NULL, due_at INTEGER NOT NULL, attempts INTEGER NOT NULL, first_try_at INTEGER, finished_at INTEGER,
  ms INTEGER, reason TEXT, events TEXT NOT NULL, notice TEXT, output TEXT
);
CREATE INDEX wakes_by_id ON wakes (id);
CREATE INDEX wakes_queued ON wakes (actor, siding, due_at, seq, route) WHERE state = 'queued';
CREATE INDEX wakes_queued_by_route ON wakes (route, actor, seq) WHERE state = 'queued';
CREATE INDEX wakes_in_lane ON wakes (lane, due_at, seq) WHERE state = 'queued' AND lane IS NOT NULL;
CREATE INDEX wakes_dead ON wakes (seq, route, actor) WHERE state = 'dead';
CREATE INDEX wakes_dead_by_route ON wakes (route, actor, seq) WHERE state = 'dead';
-- Queued wakes that an apply has taken from their actor, and that are still to go to a successor or to become dead.
CREATE TABLE handovers (
  actor INTEGER NOT NULL, route INTEGER NOT NULL, successor INTEGER, reason TEXT, PRIMARY KEY (actor, route)
) WITHOUT ROWID;
CREATE TABLE failures (
  wake INTEGER NOT NULL, slot INTEGER NOT NULL, at INTEGER NOT NULL, ms INTEGER NOT NULL, reply TEXT NOT NULL,
  PRIMARY KEY (wake, slot)
) WITHOUT ROWID;

CREATE TABLE pauses (uid INTEGER PRIMARY KEY);
CREATE TABLE tokens (name TEXT PRIMARY KEY, role TEXT NOT NULL, hash TEXT NOT NULL, created_at INTEGER NOT NULL);
`,
  `
-- The columns outcomes.reason, wakes.reason, handovers.reason and failures.reply now hold reasons as data. Rewriting
-- every row would keep a large store closed for minutes, so those of format 1 are converted as they are read.

-- Format 1 named a secret that is written in the YAML by its digest, from which a short one can be guessed.
CREATE TABLE renamed (place INTEGER PRIMARY KEY, old_name TEXT NOT NULL);
INSERT INTO renamed SELECT 10000000 + row_number() OVER (ORDER BY sealed), name FROM literals;
UPDATE nodes SET spec = (
  WITH RECURSIVE steps (place, rewritten) AS (
    SELECT CAST(10000000 AS INTEGER), nodes.spec
    UNION ALL SELECT renamed.place, replace(rewritten, old_name, 'literal.' || renamed.place)
    FROM steps JOIN renamed ON renamed.place = steps.place + 1
  ) SELECT rewritten FROM steps ORDER BY steps.place DESC LIMIT 1
) WHERE spec LIKE '%literal.%';
UPDATE literals SET name = (SELECT 'literal.' || place FROM renamed WHERE old_name = literals.name);
DROP TABLE renamed;

-- queue is -1 for the actor's main queue, or the route whose own queue the wake was moved to.
ALTER TABLE wakes RENAME COLUMN siding TO queue;
-- Wakes with the same order_key, which is their route and key, run one at a time and in order.
ALTER TABLE wakes RENAME COLUMN lane TO order_key;

-- approval says why a wake needs one, and decision who gave or refused it. Until then its state is 'unapproved'.
ALTER TABLE wakes ADD COLUMN approval TEXT;
ALTER TABLE wakes ADD COLUMN decision TEXT;
CREATE INDEX wakes_with_approval ON wakes (state, route, seq) WHERE approval IS NOT NULL;

-- Keys that the event has ended, until their actor's daemon has cancelled their runs and removed their workspaces.
CREATE TABLE ended_keys (
  event INTEGER NOT NULL, route INTEGER NOT NULL, actor INTEGER NOT NULL, key TEXT NOT NULL, reason TEXT NOT NULL,
  PRIMARY KEY (event, route)
) WITHOUT ROWID;

-- When a route's or an actor's latest pause ended. The time that an event may lie in an inbox starts anew then.
CREATE TABLE resumes (uid INTEGER PRIMARY KEY, at INTEGER NOT NULL);

-- Runs of agents and programs. cost is in millionths of a dollar. last_at is when it ended, or was last seen to run.
-- outcome is null while it runs. details, like the transcript, may quote events, and is removed with the wake.
CREATE TABLE runs (
  id TEXT PRIMARY KEY, wake TEXT NOT NULL, route INTEGER NOT NULL, actor INTEGER NOT NULL, host TEXT NOT NULL,
  started_at INTEGER NOT NULL, last_at INTEGER NOT NULL, outcome TEXT, cost INTEGER, estimated INTEGER NOT NULL,
  figures TEXT NOT NULL, details TEXT
);
CREATE INDEX runs_by_wake ON runs (wake);
CREATE INDEX runs_by_time ON runs (started_at);
CREATE INDEX runs_by_actor ON runs (actor, started_at);
CREATE INDEX runs_running ON runs (started_at) WHERE outcome IS NULL;
CREATE INDEX runs_with_details ON runs (started_at) WHERE details IS NOT NULL;
CREATE TABLE transcripts (
  run TEXT NOT NULL, place INTEGER NOT NULL, at INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (run, place)
);

-- The audit trail. place orders the entries of one millisecond, and logged is 0 until the loggers have been told.
CREATE TABLE audit (
  id TEXT PRIMARY KEY, at INTEGER NOT NULL, place INTEGER NOT NULL, logged INTEGER NOT NULL, entry TEXT NOT NULL
);
CREATE INDEX audit_by_time ON audit (at, place);
CREATE INDEX audit_unlogged ON audit (id) WHERE logged = 0;
ALTER TABLE tokens ADD COLUMN scope TEXT;
ALTER TABLE tokens ADD COLUMN expires_at INTEGER;
ALTER TABLE tokens ADD COLUMN last_used_at INTEGER;

-- notes is what a revision's plan said that its graph and the one before it do not show.
ALTER TABLE revisions ADD COLUMN message TEXT;
ALTER TABLE revisions ADD COLUMN pull_request TEXT;
ALTER TABLE revisions ADD COLUMN notes TEXT;
-- The nodes that the rollback with this serial changed, until an apply brings that change back. -1 is the settings.
CREATE TABLE rollback_holds (serial INTEGER NOT NULL, uid INTEGER NOT NULL, PRIMARY KEY (serial, uid)) WITHOUT ROWID;
`,
];
