import { BlockList, isIP, isIPv4, type LookupFunction } from 'node:net';
import { AccessDenied } from '../error.ts';
import type { Resolver } from '../options.ts';

// IANA's special-purpose address registries, with multicast and the reserved block.
const SPECIAL_V4 = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3`;
// Everything outside 2000::/3, which covers loopback and mapped IPv4; then the tunnels and examples inside it.
const SPECIAL_V6 = '::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20';

function listOf(subnets: string, family: 'ipv4' | 'ipv6'): BlockList {
  const list = new BlockList();
  for (const subnet of subnets.split(/\s+/)) {
    const [address = '', prefix] = subnet.split('/');
    list.addSubnet(address, Number(prefix), family);
  }
  return list;
}

// One list for each family, since a list matches an IPv4 address against its IPv6 rules too.
let special: Record<'ipv4' | 'ipv6', BlockList> | undefined;

export function isPublicAddress(address: string): boolean {
  special ??= { ipv4: listOf(SPECIAL_V4, 'ipv4'), ipv6: listOf(SPECIAL_V6, 'ipv6') };
  const family = isIPv4(address) ? 'ipv4' : 'ipv6';
  return isIP(address) !== 0 && !address.includes('%') && !special[family].check(address, family);
}

export const notPublic = (host: string): AccessDenied =>
  new AccessDenied(
    `${host} is not a public address. The server's operator can allow it with --allow-api-host ${host}.`,
    {
      hint: 'An address that a caller names must be public, unless --allow-api-host or OPENAPI_ALLOW_HOSTS lists its host.',
    },
  );

export const systemResolver: Resolver = async (hostname) =>
  (await (await import('node:dns/promises')).lookup(hostname, { all: true })).map(({ address }) => address);

/** The socket connects to the very addresses that were judged, so a name cannot change its answer in between. */
export function lookupWith(resolver: Resolver, isPermitted: (address: string) => boolean): LookupFunction {
  return (hostname, { all }, done) => {
    resolver(hostname).then(
      (found) => {
        const addresses = found.filter(isPermitted).map((address) => ({ address, family: isIP(address) }));
        const [first] = addresses;
        if (!first) done(notPublic(hostname), '');
        else done(null, all ? addresses : first.address, first.family);
      },
      (error) => done(error, ''),
    );
  };
}
