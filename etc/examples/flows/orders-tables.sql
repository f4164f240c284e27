CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, amount REAL, status TEXT);
CREATE TABLE clean_orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, amount REAL, status TEXT);
INSERT INTO orders VALUES (1, 'Ada', 19.5, 'P'), (2, NULL, 7.25, 'N'), (3, 'Bo', 120.5, 'S'), (4, 'Cy', -3.5, 'N'), (5, 'Di', 8.75, 'X');
