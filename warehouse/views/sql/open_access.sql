WITH addresses AS (
    SELECT
        url,
        regexp_replace(lower(url), '^\s*(https?:/*)?(www\.)?', '') AS address,
        regexp_extract(address, '^creativecommons\.org/+licen[cs]es?/+(?:cc-)?([a-z0-9-]+)', 1) AS code
    FROM (SELECT DISTINCT url FROM work_licenses)
),

kinds AS (
    SELECT
        url,
        CASE
            WHEN regexp_full_match(code, 'by(-?(nc|nd|sa))*') THEN concat(
                'cc-by',
                CASE WHEN contains(code, 'nc') THEN '-nc' END,
                CASE WHEN contains(code, 'nd') THEN '-nd' WHEN contains(code, 'sa') THEN '-sa' END
            )
            WHEN regexp_matches(address, '^creativecommons\.org/+(publicdomain|licenses)/+(zero|cc0)')
                THEN 'cc0'
            WHEN regexp_matches(address, '^creativecommons\.org/+(licenses/)?publicdomain')
                THEN 'public-domain'
            WHEN regexp_matches(address, '^(opensource\.org|opendatacommons\.org|(gnu|apache)\.org)/licenses/.')
                OR regexp_matches(address, '^nationalarchives\.gov\.uk/doc/open-government-licence')
                THEN 'other-open'
            ELSE 'publisher'
        END AS license
    FROM addresses
),

licenses AS MATERIALIZED (
    SELECT
        l.doi,
        coalesce(k.license, 'publisher') AS license,
        l.url,
        l.content_version,
        CAST(l.start_at AS DATE) AS start_date,
        coalesce(k.license <> 'publisher', false) AS is_free,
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
    LEFT JOIN kinds AS k ON k.url = l.url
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
