-- A shop's database: loading, indexing, joins, grouping, window functions, text search, JSON,
-- updates under a trigger, and deletes. @size is the number of orders.

CREATE TABLE dice(id INTEGER PRIMARY KEY, a, b, c);
WITH RECURSIVE roll(id, a) AS (
    SELECT 1, 20240229 UNION ALL SELECT id + 1, a * 48271 % 2147483647 FROM roll WHERE id < 3 * @size)
INSERT INTO dice SELECT id, a, a * 16807 % 2147483647, a * 69621 % 2147483647 FROM roll;

CREATE TABLE words(id INTEGER PRIMARY KEY, word TEXT);
INSERT INTO words SELECT key, value FROM json_each('["amber", "birch", "cedar", "delta", "ember",
    "fjord", "grove", "heath", "inlet", "jasper", "kestrel", "larch", "meadow", "north", "osprey",
    "pine", "quarry", "river", "stone", "thorn"]');

CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, city TEXT, settings TEXT, owed INTEGER);
INSERT INTO customers
SELECT d.id, printf('%s %s-%04d', upper(x.word), y.word, c % 10000), y.word || 'ton',
       json_object('tier', a % 4, 'tags', json_array(x.word, y.word)), 0
FROM dice d JOIN words x ON x.id = a % 20 JOIN words y ON y.id = b % 20 WHERE d.id <= @size / 5 + 1;

CREATE TABLE products(id INTEGER PRIMARY KEY, title TEXT UNIQUE, kind INTEGER, cents INTEGER);
INSERT INTO products
SELECT d.id, word || ' model ' || hex(d.id), b % 12, 99 + a % 20000
FROM dice d JOIN words w ON w.id = c % 20 WHERE d.id <= 500;

CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, day TEXT, state TEXT);
CREATE INDEX orders_by_customer ON orders(customer, day);
INSERT INTO orders
SELECT id, 1 + a % (@size / 5 + 1), printf('202%d-%02d-%02d', b % 4, 1 + c % 12, 1 + b / 7 % 28),
       CASE c / 12 % 10 WHEN 0 THEN 'returned' WHEN 1 THEN 'open' ELSE 'paid' END
FROM dice WHERE id <= @size;

CREATE TABLE items(ord INTEGER, product INTEGER, amount INTEGER, PRIMARY KEY(ord, product))
WITHOUT ROWID;
INSERT INTO items
SELECT 1 + b % @size, 1 + (a % 500) * (c % 500) / 500, 1 + c % 5 FROM dice WHERE true
ON CONFLICT DO UPDATE SET amount = amount + excluded.amount;
CREATE INDEX items_by_product ON items(product);
ANALYZE;

CREATE VIEW totals AS
SELECT o.id, customer, day, state, sum(amount * cents) AS cents
FROM orders o JOIN items i ON i.ord = o.id JOIN products p ON p.id = i.product GROUP BY o.id;

SELECT substr(day, 1, 7) AS month, count(*), sum(cents) FROM totals GROUP BY month;
SELECT city, count(DISTINCT c.id), max(day) FROM customers c JOIN orders o ON o.customer = c.id
WHERE state <> 'returned' GROUP BY city;
SELECT kind, title, sold FROM (
    SELECT kind, title, sum(amount) AS sold,
           rank() OVER (PARTITION BY kind ORDER BY sum(amount) DESC) AS place
    FROM products p JOIN items i ON i.product = p.id GROUP BY p.id)
WHERE place <= 2 ORDER BY kind, title;
SELECT count(*), min(name) FROM customers WHERE name LIKE '%er%-1%' OR name GLOB '[A-F]*[0-4]';
SELECT settings ->> 'tier' AS tier, count(*), max(settings ->> '$.tags[1]') FROM customers
GROUP BY tier;
SELECT count(*) FROM customers c
WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = c.id AND day >= '2023');

CREATE TABLE journal(id INTEGER PRIMARY KEY, note TEXT);
CREATE TRIGGER note_debt AFTER UPDATE OF owed ON customers WHEN new.owed > 0 BEGIN
    INSERT INTO journal(note) VALUES (new.name || ' owes ' || new.owed);
END;
BEGIN;
UPDATE customers SET owed = (
    SELECT coalesce(sum(amount * cents), 0)
    FROM orders o JOIN items i ON i.ord = o.id JOIN products p ON p.id = i.product
    WHERE customer = customers.id AND state = 'open');
DELETE FROM items WHERE ord IN (SELECT id FROM orders WHERE state = 'returned');
DELETE FROM orders WHERE state = 'returned';
COMMIT;
SELECT note FROM journal ORDER BY note COLLATE NOCASE DESC LIMIT 5;
SELECT count(*), sum(amount) FROM items;
PRAGMA quick_check;
