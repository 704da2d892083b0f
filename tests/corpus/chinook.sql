-- best selling artists
SELECT ar.name, sum(l.unit_price * l.quantity) AS sales, count(DISTINCT l.invoice_id)
FROM artist ar JOIN album USING (artist_id) JOIN track t USING (album_id) JOIN invoice_line l USING (track_id)
GROUP BY ar.artist_id ORDER BY sales DESC, ar.name FETCH FIRST 15 ROWS ONLY;

-- artists without an album
SELECT name FROM artist NATURAL LEFT JOIN album WHERE album_id IS NULL ORDER BY name COLLATE "de-DE-x-icu";

-- tracks that never sold
SELECT g.name, count(*) FROM track t JOIN genre g ON g.genre_id = t.genre_id
WHERE NOT EXISTS (SELECT FROM invoice_line l WHERE l.track_id = t.track_id) GROUP BY 1 ORDER BY 2 DESC, 1;

-- employees who manage nobody, where NOT IN meets a NULL
SELECT last_name, employee_id NOT IN (SELECT reports_to FROM employee),
       employee_id <> ALL (SELECT reports_to FROM employee WHERE reports_to IS NOT NULL) AS manages_nobody
FROM employee ORDER BY employee_id;

-- chain of command
WITH RECURSIVE chain (employee_id, depth, path) AS (
    SELECT employee_id, 0, last_name::text FROM employee WHERE reports_to IS NULL
    UNION ALL
    SELECT e.employee_id, depth + 1, path || ' > ' || last_name FROM chain c JOIN employee e ON reports_to = c.employee_id
)
SELECT * FROM chain ORDER BY path;

-- sales by country and year, with subtotals
SELECT billing_country, extract(year FROM invoice_date) AS year, sum(total), round(avg(total), 3)
FROM invoice GROUP BY ROLLUP (billing_country, extract(year FROM invoice_date)) ORDER BY 1, 2;

-- monthly sales, running and moving
SELECT to_char(month, 'YYYY Mon'), sales, sum(sales) OVER by_month, sales - lag(sales) OVER by_month AS change,
       avg(sales) OVER (by_month ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)
FROM (SELECT date_trunc('month', invoice_date), sum(total) FROM invoice GROUP BY 1) AS monthly (month, sales)
WINDOW by_month AS (ORDER BY month) ORDER BY month;

-- the three longest tracks of each genre
SELECT * FROM (
    SELECT genre_id, name, milliseconds * interval '1 millisecond' AS length,
           rank() OVER (PARTITION BY genre_id ORDER BY milliseconds DESC)
    FROM track
) ranked WHERE rank <= 3 ORDER BY genre_id, rank, name;

-- the latest invoice of each customer
SELECT DISTINCT ON (customer_id) customer_id, first_name || ' ' || last_name, invoice_date::date, total
FROM customer JOIN invoice USING (customer_id) ORDER BY customer_id, invoice_date DESC, invoice_id;

-- tracks much longer than their album's average
SELECT name, (SELECT title FROM album a WHERE a.album_id = t.album_id) FROM track t
WHERE milliseconds > 2.5 * (SELECT avg(milliseconds) FROM track WHERE album_id = t.album_id) ORDER BY track_id;

-- customers who bought every one of three genres
SELECT email FROM customer c WHERE NOT EXISTS (
    SELECT FROM genre g WHERE name IN ('Jazz', 'Blues', 'Latin') AND NOT EXISTS (
        SELECT FROM invoice i JOIN invoice_line USING (invoice_id) JOIN track t USING (track_id)
        WHERE i.customer_id = c.customer_id AND t.genre_id = g.genre_id))
ORDER BY 1;

-- cities of customers and of employees
SELECT city, customers, employees
FROM (SELECT city, count(*) AS customers FROM customer GROUP BY city) c
FULL JOIN (SELECT city, count(*) AS employees FROM employee GROUP BY city) e USING (city) ORDER BY city;

-- set operations on playlists
SELECT track_id FROM playlist_track WHERE playlist_id IN (1, 8)
EXCEPT ALL (SELECT track_id FROM playlist_track WHERE playlist_id = 5 INTERSECT SELECT track_id FROM invoice_line)
ORDER BY 1 DESC LIMIT 200 OFFSET 10;

-- what each playlist holds
SELECT p.name, count(*) FILTER (WHERE t.unit_price > 1) AS dear, sum(t.bytes), min(t.name),
       string_agg(DISTINCT m.name, ', ' ORDER BY m.name)
FROM track t JOIN media_type m USING (media_type_id) JOIN playlist_track USING (track_id)
RIGHT JOIN playlist p USING (playlist_id) GROUP BY p.playlist_id ORDER BY p.playlist_id;

-- patterns in names
SELECT track_id, initcap(name), split_part(composer, ',', 1), regexp_replace(name, '\s*\(.*\)', '') FROM track
WHERE name ILIKE '%love%' AND composer ~ '^[A-J]' OR name LIKE '_ção%' OR name ~* '^é' ORDER BY 1;

-- age when hired
SELECT last_name, age(hire_date, birth_date), hire_date::date - birth_date::date AS days,
       CASE WHEN title LIKE '%Manager' THEN 'manager' ELSE lower(title) END
FROM employee ORDER BY 2, 1;

-- the largest invoices of each country, by a row comparison
SELECT billing_country, invoice_id, total FROM invoice
WHERE (billing_country, total) IN (SELECT billing_country, max(total) FROM invoice GROUP BY 1) ORDER BY 1, 2;

-- all eleven tables
SELECT e.last_name, g.name, m.name, count(*), count(DISTINCT ar.artist_id)
FROM album al, artist ar, customer c, employee e, genre g, invoice i, invoice_line l, media_type m, playlist p,
     playlist_track pt, track t
WHERE al.artist_id = ar.artist_id AND t.album_id = al.album_id AND t.genre_id = g.genre_id
  AND t.media_type_id = m.media_type_id AND pt.track_id = t.track_id AND pt.playlist_id = p.playlist_id
  AND l.track_id = t.track_id AND l.invoice_id = i.invoice_id AND i.customer_id = c.customer_id
  AND c.support_rep_id = e.employee_id AND p.name = 'Music'
GROUP BY 1, 2, 3 HAVING count(*) > 10 ORDER BY 1, 2, 3;
