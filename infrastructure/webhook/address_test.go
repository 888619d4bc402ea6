package webhook

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// These tests only classify values: nothing is dialled or looked up.

func TestOnlyPublicAddressesPass(t *testing.T) {
	for address := range strings.FieldsSeq(`
		0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.255.255.254 169.254.0.1 172.16.0.1 172.31.255.255
		192.0.0.1 192.0.2.1 192.168.1.1 198.18.0.1 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2001:db8::1%eth0
		2002:7f00:1:: fc00::1 fd12::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1`) {
		assert.ErrorIs(t, refusePrivate("tcp", netip.AddrPortFrom(netip.MustParseAddr(address), 443).String(), nil), ErrPrivate, address)
	}
	for address := range strings.FieldsSeq(`
		9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0 223.255.255.255
		::ffff:11.0.0.1 64:ff9b::11.0.0.1 2001:200::1 2a00::1`) {
		assert.NoError(t, refusePrivate("tcp", netip.AddrPortFrom(netip.MustParseAddr(address), 443).String(), nil), address)
	}
	assert.ErrorIs(t, refusePrivate("tcp", "no address", nil), ErrPrivate)
}

func TestAURLThatIsPlainlyPrivate(t *testing.T) {
	for host := range strings.FieldsSeq(`
		localhost LocalHost.:80 app.localhost shop shop:8080 db.internal printer.local 127.0.0.1 １２７.０.０.１ 127.1 2130706433 0x7f.0.0.0x1
		10.0.0.1:443 [::1] [::ffff:192.168.0.1] [fe80::1%25eth0] shop.example@127.0.0.1`) {
		assert.True(t, PlainlyPrivate("http://"+host+"/hook"), host)
	}
	for host := range strings.FieldsSeq(`shop.example shop.example.:8443 localhost.example 10.shop.example 商店.example 11.0.0.1 [2a00::1] localhost@shop.example`) {
		assert.False(t, PlainlyPrivate("https://"+host+"/hook"), host)
	}
}
