package webhook

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/net/idna"
)

// ErrPrivate refuses a receiver that is not on the public internet. Without the
// check, whoever may edit a strategy could make the server call its neighbours.
var ErrPrivate = errors.New("the receiver is at a private or reserved address; to allow that, run every server and worker with --allow-private-webhooks")

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// reserved is what netip calls global unicast and not private, and yet is not public.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers, and some clouds' own services
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("192.88.99.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"), // with Teredo, which wraps an IPv4 address
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("2002::/16"), // 6to4, likewise
		netip.MustParsePrefix("3fff::/20"),
	}
)

func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(reserved, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// refusePrivate sees the very address that a socket is about to connect to, so
// no answer of DNS can get past it.
func refusePrivate(_, address string, _ syscall.RawConn) error {
	if resolved, err := netip.ParseAddrPort(address); err != nil || !isPublic(resolved.Addr()) {
		return ErrPrivate
	}
	return nil
}

// PlainlyPrivate reports a URL that can be seen not to be public without a look-up.
func PlainlyPrivate(target string) bool {
	parsed, err := url.Parse(target)
	if err != nil {
		return false
	}
	host := parsed.Hostname()
	if ascii, err := idna.Lookup.ToASCII(host); err == nil { // as net/http reads it
		host = ascii
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if address, err := netip.ParseAddr(host); err == nil {
		return !isPublic(address)
	}
	dot := strings.LastIndexByte(host, '.')
	top := host[dot+1:]
	// No top-level domain starts with a digit, so 127.1 and 0x7f.0.0.1 are addresses in disguise.
	return dot < 0 || top == "" || top[0] <= '9' || slices.Contains([]string{"localhost", "localdomain", "local", "internal", "arpa"}, top)
}
