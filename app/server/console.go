package server

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tombola-engine/tombola/domain/overview"
	"github.com/tombola-engine/tombola/trigger/console"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// Browsers is what pages may do.
type Browsers struct {
	TokenSecret []string `placeholder:"SECRET" help:"Verifies player tokens (JWT, HS256); 32 bytes or more. Without it no token is taken."`
	AllowOrigin []string `placeholder:"ORIGIN" help:"A site that may embed the wheel, such as https://shop.example."`
}

// minSecretBytes is the size of the hash, which HS256 asks of its key. Every
// player holds a token to try guesses against.
const minSecretBytes = 32

func (s *Server) wireConsole() error {
	if s.config.WorkerOnly {
		return nil
	}
	browsers := httpapi.Browsers{Sessions: s.sql, Now: s.config.Now}
	for origin := range strings.FieldsSeq(strings.Join(s.config.AllowOrigin, " ")) {
		spelt, err := spellOrigin(origin)
		if err != nil {
			return err
		}
		browsers.Origins = append(browsers.Origins, spelt)
	}
	keys := slices.Concat(s.config.AdminKey, s.config.DrawKey, s.config.MetricsKey)
	for _, secret := range s.config.TokenSecret {
		if secret = strings.TrimSpace(secret); len(secret) < minSecretBytes || slices.Contains(keys, secret) {
			return fmt.Errorf("each --token-secret must be %d bytes or more, hold no comma, and differ from the keys; make one with: openssl rand -hex 32", minSecretBytes)
		}
		browsers.TokenSecrets = append(browsers.TokenSecrets, secret)
	}
	if s.config.Demo && browsers.TokenSecrets == nil {
		browsers.TokenSecrets = []string{rand.Text() + rand.Text()}
	}

	pages, err := console.New(browsers.Origins)
	if err != nil {
		return err
	}
	s.api.ServeOverview(overview.New(s.sql, s.config.Now))
	s.api.ServeBrowsers(browsers, pages)
	if s.config.Demo {
		s.api.ServeDemo(demoID, s.config.AdminKey[0])
	}
	return nil
}

var originForm = regexp.MustCompile(`^https?://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d+)?$`)

// spellOrigin writes an origin as a browser sends it.
func spellOrigin(typed string) (string, error) {
	origin := strings.TrimSuffix(strings.ToLower(typed), "/")
	parsed, err := url.Parse(origin)
	if err != nil || !originForm.MatchString(origin) {
		return "", errors.New("each --allow-origin must be a scheme and an ASCII host, with no path or wildcard, such as https://shop.example")
	}
	return strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]), nil
}
