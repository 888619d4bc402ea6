package throwaway

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Certificates are the PEM files of a new authority and of a server at 127.0.0.1.
type Certificates struct {
	Authority, Certificate, Key string
	Roots                       *x509.CertPool
}

// NewCertificates writes them into a new folder under dir.
func NewCertificates(dir string) (*Certificates, error) {
	dir, err := os.MkdirTemp(dir, "tls")
	if err != nil {
		return nil, err
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Throwaway authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Throwaway server"}, NotBefore: from, NotAfter: until, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	c := &Certificates{filepath.Join(dir, "ca.pem"), filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), x509.NewCertPool()}
	for path, subject := range map[string]*x509.Certificate{c.Authority: authority, c.Certificate: server} {
		signed, err := x509.CreateCertificate(rand.Reader, subject, authority, key.Public(), key)
		text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
		if err := errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
			return nil, err
		}
		if subject == authority {
			c.Roots.AppendCertsFromPEM(text)
		}
	}
	return c, os.WriteFile(c.Key, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600)
}
