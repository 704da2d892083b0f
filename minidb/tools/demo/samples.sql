-- Two small tables, for first queries and for collations.

CREATE TABLE mineral (
    name text NOT NULL,
    formula text NOT NULL,
    hardness numeric(3, 1) NOT NULL,  -- on the Mohs scale
    density numeric(4, 2),            -- grams per cubic centimetre; NULL where it varies widely
    is_gem boolean NOT NULL DEFAULT false
);

INSERT INTO mineral VALUES
    ('talc', 'Mg₃Si₄O₁₀(OH)₂', 1, 2.75, false),
    ('graphite', 'C', 1.5, 2.2, false),
    ('gypsum', 'CaSO₄·2H₂O', 2, 2.31, false),
    ('halite', 'NaCl', 2.5, 2.17, false),
    ('galena', 'PbS', 2.5, 7.6, false),
    ('calcite', 'CaCO₃', 3, 2.71, false),
    ('fluorite', 'CaF₂', 4, 3.18, false),
    ('limonite', 'FeO(OH)·nH₂O', 5, NULL, false),
    ('orthoclase', 'KAlSi₃O₈', 6, 2.56, false),
    ('pyrite', 'FeS₂', 6.5, 5.01, false),
    ('olivine', '(Mg,Fe)₂SiO₄', 7, NULL, true),
    ('quartz', 'SiO₂', 7, 2.65, true),
    ('topaz', 'Al₂SiO₄(F,OH)₂', 8, 3.53, true),
    ('corundum', 'Al₂O₃', 9, 4.02, true),
    ('diamond', 'C', 10, 3.52, true);

-- Swedish puts å, ä and ö after z. German files ä with a. Czech has ch after h, and č after every c.
CREATE TABLE word (word text NOT NULL, language text NOT NULL, meaning text NOT NULL);

INSERT INTO word VALUES
    ('ö', 'Swedish', 'island'),
    ('älv', 'Swedish', 'river'),
    ('åska', 'Swedish', 'thunder'),
    ('zink', 'Swedish', 'zinc'),
    ('ost', 'Swedish', 'cheese'),
    ('berg', 'Swedish', 'mountain'),
    ('aska', 'Swedish', 'ash'),
    ('Zinn', 'German', 'tin'),
    ('Öl', 'German', 'oil'),
    ('Ofen', 'German', 'oven'),
    ('Äpfel', 'German', 'apples'),
    ('Ast', 'German', 'branch'),
    ('blau', 'German', 'blue'),
    ('Straße', 'German', 'street'),
    ('Strauch', 'German', 'shrub'),
    ('chléb', 'Czech', 'bread'),
    ('hora', 'Czech', 'mountain'),
    ('čaj', 'Czech', 'tea'),
    ('cukr', 'Czech', 'sugar'),
    ('řeka', 'Czech', 'river'),
    ('ryba', 'Czech', 'fish'),
    ('jezero', 'Czech', 'lake'),
    ('dub', 'Czech', 'oak');
