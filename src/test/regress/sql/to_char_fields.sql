--
-- Widths, signs and padding of the fields of to_char() for dates and times
--
\pset format unaligned
\pset tuples_only on

SELECT to_char(t, format)
FROM (VALUES ('YYYY YYY YY IYYY IYY IY MM DD DDD IDDD D ID W WW IW Q J'),
             ('FMYYYY FMYYY FMYY FMMM FMDD FMDDD FMWW FMIW'),
             ('YYYYth FMYYTH MMth FMDDth Dth Jth HH24th FF2th'),
             ('HH HH24 MI SS FMHH FMHH24 FMMI FMSS FF1 FF2 MS FF4 FF5 US FMUS'),
             ('[MONTH|Month|month|DAY|Day|day|FMMonth|FMDay]')) f(format),
     (VALUES (timestamp '0001-05-04 00:00:00.000001'),
             ('0099-01-01 01:02:03.04 BC'),
             ('9999-09-29 23:59:59.999999'),
             ('10000-12-31 12:00:00.0999')) v(t);

-- The fields of an interval can be negative, or exceed their widths.
SELECT to_char(i, 'YYYY YY MM DD DDD HH HH24 FMHH24 HH24th MI SS MS US Q W')
FROM (VALUES (interval '0'),
             ('-1 year -2 months -3 days -04:05:06.007'),
             ('123456 years 123456789 days'),
             ('2562047788:00:54.775807'),
             ('-2562047788:00:54.775807')) v(i);
