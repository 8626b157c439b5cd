WITH addresses AS (
    SELECT
        url,
        regexp_replace(
            regexp_replace(lower(url), '%(25)?(2f|3a)|\\', '/', 'g'),
            '^(\W*(h?t+ps?\W+|www\.|(dx\.)?doi\.org/+h?t+ps?\W+))*\W*',
            ''
        ) AS address,
        regexp_matches(address, '^((\w+\.)?creat\w*[.-]?comm?ons?[.-][a-z]|licensebuttons\.net)') AS is_cc_site,
        regexp_replace(address, '^[\w-]+(\.[a-z][\w-]*)+', '') AS path,
        ' ' || trim(regexp_replace(path, '(%[0-9a-f]{2}|[^a-z0-9])+', ' ', 'g')) || ' ' AS words
    FROM (SELECT DISTINCT url FROM work_licenses)
),

-- "by/NC-ND 4.0", "ccbyncnd4" and "Attribution-NonCommercial-NoDerivs" all come to "by nc nd".
spelt AS (
    SELECT
        *,
        regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
            regexp_replace(words, '(\d+)', ' \1 ', 'g'),
            '\bcreative ?commons( licen[cs]es?)? (attribution|by)\b', 'cc by', 'g'),
            '\battribution\b', 'by', 'g'),
            '\b(non? ?)?[ck]omm?er[cz]\w*', 'nc', 'g'),
            '\b(no ?|sin ?|sem ?)?deriv\w*( works)?', 'nd', 'g'),
            '\bshare ?alike', 'sa', 'g'
        ) AS plain,
        regexp_extract_all(plain, '\b(?:cc)?(?:by|nc|nd|sa)+\b') AS terms,
        regexp_extract_all(replace(array_to_string(terms, ''), 'cc', '  '), '..') AS marks,
        concat(
            'cc-by',
            CASE WHEN list_contains(marks, 'nc') THEN '-nc' END,
            CASE WHEN list_contains(marks, 'nd') THEN '-nd' WHEN list_contains(marks, 'sa') THEN '-sa' END
        ) AS named,
        -- A word that is not understood may be a restriction, so it leaves only the strictest terms.
        CASE WHEN is_cc_site THEN regexp_full_match(
            plain,
            '(?: +(?:licen[cs]es?|l|cc))*(?: +(?:cc)?(?:by|nc|nd|sa)+)+'
            || '(?: +(?:v|version))?(?: +(?:\d+|deed|legalcode)(?: +(?:\d+|[a-z]{1,2}|igo|scotland|hans|hant'
            || '|latn|deed|legalcode|international|unported|index|html?|txt|rdf|png|https?|www|org'
            || '|creativecommons|licen[cs]es?))*(?: +(?:ref|lang|utm|fbclid) .*)?)? *'
        ) ELSE regexp_matches(
            plain,
            '\bcc ?by(?: *(?:nc|nd|sa))*'
            || '(?: *$| +(?:\d|v |licen[cs]|terms|polic|legal|intern|open|(?:html?|pdf|php|aspx?|oa|vor|am|en) ))'
        ) END AS is_understood,
        is_cc_site OR regexp_matches(plain, '\bcc ?by') AS names_terms
    FROM addresses
),

kinds AS (
    SELECT
        url,
        CASE
            WHEN regexp_matches(plain, '\b(non?|not|except|without) (cc|creative)') THEN 'publisher'
            WHEN is_understood OR (names_terms AND named = 'cc-by-nc-nd') THEN named
            WHEN len(terms) > 0 AND names_terms THEN 'publisher'
            WHEN regexp_matches(words, ' cc ?(0|zero) ') OR (is_cc_site AND contains(words, ' zero ')) THEN 'cc0'
            WHEN is_cc_site AND regexp_matches(words, ' public ?domain ') THEN 'public-domain'
            WHEN regexp_matches(
                address,
                '^((opensource\.org|opendatacommons\.org|(gnu|apache)\.org)/+(licen[cs]es?|copyleft)/+\w'
                || '|(spdx\.org|choosealicense\.com)/licenses/(mit|apache|bsd|[al]?gpl|mpl|isc|odbl|odc|ogl)\b'
                || '|mit-license\.org|mozilla\.org/(en-us/)?mpl'
                || '|(nationalarchives\.gov\.uk/doc|open\.canada\.ca/en)/open-government-licence)'
            ) THEN 'other-open'
            ELSE 'publisher'
        END AS license
    FROM spelt
),

licenses AS MATERIALIZED (
    SELECT
        l.doi,
        k.license,
        l.url,
        l.content_version,
        CAST(l.start_at AS DATE) AS start_date,
        k.license <> 'publisher' AS is_free,
        -- In UTC, whatever the client's time zone.
        is_free AND coalesce(epoch_ms(l.start_at) <= epoch_ms(now()), true) AS is_open,
        CASE l.content_version WHEN 'vor' THEN 1 WHEN 'am' THEN 3 WHEN 'tdm' THEN 4 WHEN 'stm-asf' THEN 5 ELSE 2 END
            AS version_rank,
        -- CC BY comes first: a CC0 beside it is the usual waiver for the article's data.
        list_position([
            'cc-by', 'cc0', 'public-domain', 'cc-by-sa', 'other-open', 'cc-by-nd', 'cc-by-nc',
            'cc-by-nc-sa', 'cc-by-nc-nd'
        ], k.license) AS freedom_rank,
        l.position
    FROM work_licenses AS l
    JOIN kinds AS k ON k.url = l.url
),

best AS (
    SELECT *
    FROM licenses
    QUALIFY row_number() OVER (
        PARTITION BY doi
        ORDER BY
            NOT is_open,
            NOT is_free,
            CASE WHEN is_free AND NOT is_open THEN start_date END,
            version_rank,
            freedom_rank,
            start_date NULLS LAST,
            position
    ) = 1
),

-- Without an open licence, the publisher's latest terms are those that end the embargo.
accepted AS (
    SELECT doi, license, start_date
    FROM licenses
    WHERE content_version = 'am'
    QUALIFY row_number() OVER (
        PARTITION BY doi
        ORDER BY
            NOT is_free,
            CASE WHEN is_free THEN start_date END NULLS LAST,
            start_date DESC NULLS LAST,
            freedom_rank,
            position
    ) = 1
)

SELECT
    b.doi,
    b.license,
    b.content_version,
    CASE WHEN b.is_free THEN b.start_date END AS open_from,
    b.is_open,
    b.url,
    a.license AS accepted_license,
    a.start_date AS accepted_from
FROM best AS b
LEFT JOIN accepted AS a ON a.doi = b.doi
