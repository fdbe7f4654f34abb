package guard

import (
	"net/netip"
	"strings"
	"testing"
)

func TestOnlyPublicAddressesPass(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "93.184.0.1 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:93.184.0.1 64:ff9b::5db8:1 2002:5db8:1::",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 " +
			"192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 " +
			"::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1%eth0",
	} {
		for _, address := range strings.Fields(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("isPublic(%s) is not %v", address, want)
			}
		}
	}
}
