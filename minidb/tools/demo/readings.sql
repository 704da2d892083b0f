-- Four imaginary thermometers, each read once a minute. The table is large enough to be scanned in parallel.
CREATE TABLE reading AS
SELECT id,
       CASE id % 4 WHEN 0 THEN 'Åre' WHEN 1 THEN 'Lübeck' WHEN 2 THEN 'Plzeň' ELSE 'Ystad' END AS place,
       TIMESTAMP '2024-03-01' + id / 4 * INTERVAL '1 minute' AS taken,
       -- Warmest at noon, with some noise. Now and then a reading is lost.
       CASE WHEN id % 997 <> 0 THEN (id % 4 * 25 + 50 - abs(id / 4 % 1440 - 720) / 8 + id * 31 % 17) * 0.1 END AS celsius
FROM generate_series(1, 300000) AS id;
