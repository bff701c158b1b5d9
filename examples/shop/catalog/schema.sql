CREATE TABLE IF NOT EXISTS products (
  id          TEXT PRIMARY KEY,
  name        TEXT NOT NULL,
  description TEXT NOT NULL,
  price       INTEGER NOT NULL, -- cents
  cost        INTEGER NOT NULL, -- cents
  stock       INTEGER NOT NULL,
  notes       TEXT NOT NULL DEFAULT '',
  archived    INTEGER NOT NULL DEFAULT 0,
  version     INTEGER NOT NULL DEFAULT 1
) STRICT;

-- What became of each request that had an Idempotency-Key. No product means that it was written off.
CREATE TABLE IF NOT EXISTS requests (
  key     TEXT PRIMARY KEY,
  product TEXT NOT NULL DEFAULT '',
  etag    TEXT NOT NULL DEFAULT ''
) STRICT;

INSERT OR IGNORE INTO products (id, name, description, price, cost, stock) VALUES
  ('mug',    'Stoneware mug',    'Speckled glaze, 350 ml',          1800,  650, 42),
  ('teapot', 'Round teapot',     'Holds four cups; never drips',    5400, 2100,  7),
  ('kettle', 'Copper kettle',    'Hammered by hand, 1.5 litres',    9500, 4800, 12),
  ('bowl',   'Matcha bowl',      'Wide enough for the whisk',       3200, 1100,  4),
  ('caddy',  'Tea caddy',        'Airtight tin with a cherry lid',  1450,  500, 65),
  ('tray',   'Walnut tray',      'Oiled, with raised edges',        4000, 1700, 18);
