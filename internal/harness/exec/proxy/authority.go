package proxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permit"
)

// authority issues certificates for the hosts of one session's secrets, and is valid for
// no others. Its key is only ever in memory.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

func newAuthority(secrets []permit.Secret) (*authority, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "ohmo sandbox"}, KeyUsage: x509.KeyUsageCertSign,
		BasicConstraintsValid: true, IsCA: true, MaxPathLenZero: true, PermittedDNSDomainsCritical: true,
		// A kind of name with no entry would be unconstrained, so each starts with one that is no host's.
		PermittedDNSDomains: []string{"invalid"}, PermittedIPRanges: []*net.IPNet{only(netip.IPv4Unspecified())},
	}
	for _, secret := range secrets {
		for _, host := range secret.Hosts {
			if address, err := netip.ParseAddrPort(host); err == nil {
				template.PermittedIPRanges = append(template.PermittedIPRanges, only(address.Addr()))
				if address.Addr().IsLoopback() {
					template.PermittedDNSDomains = append(template.PermittedDNSDomains, "localhost")
				}
			} else {
				name, _, _ := strings.Cut(strings.TrimPrefix(host, "*."), ":")
				template.PermittedDNSDomains = append(template.PermittedDNSDomains, name)
			}
		}
	}
	der, key, err := sign(template, nil)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	return &authority{certificate, key}, err
}

func only(ip netip.Addr) *net.IPNet {
	return &net.IPNet{IP: ip.AsSlice(), Mask: net.CIDRMask(ip.BitLen(), ip.BitLen())}
}

func (a *authority) issue(host string) (*tls.Certificate, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"ohmo sandbox"}}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	ip := net.ParseIP(host)
	if ip == nil {
		template.DNSNames = []string{host}
	} else if template.IPAddresses = []net.IP{ip}; ip.IsLoopback() {
		template.DNSNames = []string{"localhost"}
	}
	der, key, err := sign(template, a)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// sign makes a key and its certificate. With no issuer, the key signs that itself.
func sign(template *x509.Certificate, issuer *authority) (der []byte, key *ecdsa.PrivateKey, err error) {
	if key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, nil, err
	}
	if issuer == nil {
		issuer = &authority{template, key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err = x509.CreateCertificate(rand.Reader, template, issuer.certificate, &key.PublicKey, issuer.key)
	return der, key, err
}

// Certificate returns, as PEM, the authority that the command must trust. Only a session with secrets has one.
func (s *Session) Certificate() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.authority.certificate.Raw})
}
