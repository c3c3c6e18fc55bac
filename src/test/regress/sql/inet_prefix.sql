--
-- The containment operators of inet, for a difference in each bit and each mask length
--
SELECT family(zero), count(*) AS total,
	count(*) FILTER (WHERE (address <<= network) = (bit >= length) AND
					 (network >>= address) = (bit >= length) AND
					 (network && address) = (bit >= length) AND
					 (address << network) = (bit >= length AND length < masklen(zero)) AND
					 (network >> address) = (bit >= length AND length < masklen(zero))) AS correct
FROM unnest('{0.0.0.0, ::}'::inet[]) zero,
	generate_series(0, masklen(zero) - 1) AS bit, generate_series(0, masklen(zero)) length,
	LATERAL (SELECT netmask(set_masklen(zero, bit + 1)) & hostmask(set_masklen(zero, bit)) AS address,
					set_masklen(zero, length) AS network) v
GROUP BY 1 ORDER BY 1;

SELECT inet '0.0.0.0/0' && inet '::/0';
