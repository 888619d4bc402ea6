package redisstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// A Redis that does not answer within this long is treated as down.
const timeout = time.Second

func init() { redis.SetLogger(debugLog{}) }

// debugLog quiets the client's notes on each failed dial; the failure itself is returned.
type debugLog struct{}

func (debugLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}

// NewClient makes the client that a URL asks for, without connecting:
//
//	redis://:password@host:6379/0
//	redis+sentinel://host:26379?addr=host2:26379&master_name=name&password=secret
//	redis+cluster://:password@host:6379?addr=host2:6379
//
// rediss in place of redis uses TLS, and trusts only roots if there are any.
func NewClient(address string, roots *x509.CertPool) (redis.UniversalClient, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	scheme, topology, _ := strings.Cut(scheme, "+")
	address = scheme + "://" + rest
	if parsed, err := url.Parse(address); err != nil || scheme != "redis" && scheme != "rediss" {
		// The parser's message would quote the password.
		return nil, errors.New("the Redis URL is not of the form redis://:password@host:port/db; percent-encode any punctuation in the password")
	} else if topology == "" && parsed.Query().Has("master_name") {
		topology = "sentinel"
	}
	if roots != nil && scheme != "rediss" {
		return nil, errors.New("a certificate authority is given for Redis, but its URL does not start with rediss")
	}
	// With no server name, each node is checked against the address that it is dialled at.
	var secure *tls.Config
	if scheme == "rediss" {
		secure = &tls.Config{RootCAs: roots}
	}
	refused := errors.New("the Redis URL has a database number or an option that the client does not know")

	switch topology {
	case "":
		o, err := redis.ParseURL(address)
		if err != nil {
			return nil, refused
		}
		o.TLSConfig = secure
		return newStandalone(o), nil
	case "sentinel":
		o, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, refused
		}
		if o.MasterName == "" {
			return nil, errors.New("a Sentinel URL needs ?master_name=")
		}
		o.DialTimeout, o.ReadTimeout, o.DialerRetries = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout), 1
		o.TLSConfig, o.ContextTimeoutEnabled, o.DisableIdentity = secure, true, true
		return redis.NewFailoverClient(o), nil
	case "cluster":
		o, err := redis.ParseClusterURL(address)
		if err != nil {
			return nil, refused
		}
		o.DialTimeout, o.ReadTimeout, o.DialerRetries = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout), 1
		o.TLSConfig, o.ContextTimeoutEnabled, o.DisableIdentity, o.MaintNotificationsConfig = secure, true, true, noNotifications()
		o.ClusterStateReloadInterval = time.Second // a dead master sends no redirect
		return redis.NewClusterClient(o), nil
	}
	return nil, errors.New("the Redis URL's scheme must be redis, redis+sentinel or redis+cluster, or the same with rediss")
}

func newStandalone(o *redis.Options) *redis.Client {
	o.DialTimeout, o.ReadTimeout, o.DialerRetries = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout), 1
	o.ContextTimeoutEnabled, o.DisableIdentity, o.MaintNotificationsConfig = true, true, noNotifications()
	return redis.NewClient(o)
}

func noNotifications() *maintnotifications.Config {
	return &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
}
