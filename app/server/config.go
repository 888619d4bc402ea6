package server

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"time"
)

// Stores names where the data lives. With neither store named, it is embedded.
type Stores struct {
	MySQL   string `name:"mysql" placeholder:"DSN" help:"user:password@tcp(host:port)/database, or a mysql:// URL; add ?tls=true for TLS."`
	Redis   string `placeholder:"URL" help:"redis://:password@host:port/db; also rediss, redis+sentinel and redis+cluster."`
	MySQLCA string `name:"mysql-ca" placeholder:"FILE" help:"Use TLS to MySQL and trust only the authorities in this PEM file."`
	RedisCA string `name:"redis-ca" placeholder:"FILE" help:"Trust only the authorities in this PEM file for a rediss URL."`
	DataDir string `placeholder:"DIR" help:"Where embedded mode keeps its database and keys. Default: tombola-data, or /data in the Docker image."`

	AllowUnsafeDatabase bool `help:"Run on a database that does not sync its commits or has not been tested, and accept that wins may be lost or doubled."`
}

// defaultDataDir is set by the Dockerfile's build. As a variable of the image, it would clash with --mysql.
var defaultDataDir = "tombola-data"

// Keys are the bearer keys. Each role may have several, split at commas.
type Keys struct {
	AdminKey   []string `placeholder:"KEY" help:"May do everything."`
	DrawKey    []string `placeholder:"KEY" help:"May draw, and read what a player may see."`
	MetricsKey []string `placeholder:"KEY" help:"May only read /metrics."`
}

// Limits bound what one instance takes on.
type Limits struct {
	KeyRate     float64 `placeholder:"N" help:"Requests a second for each key, on this instance. Default: no limit."`
	PlayerRate  float64 `placeholder:"N" help:"Draw requests a second for each player, on this instance. Default: one at a time, at any rate."`
	MaxInFlight int64   `placeholder:"N" help:"Draw requests at once; more get 503. Default: 2048."`

	MaxConnections int `placeholder:"N" help:"Open connections; past it, the oldest without a key is closed. Default: 10000, or 3/4 of the limit on open files if that is less."`
}

const defaultMaxInFlight = 2048

// Config is one process. The tags make it the flags of `tombola serve`.
type Config struct {
	Listen string `default:"127.0.0.1:8080" help:"The address to serve on."`
	Stores
	Keys
	Limits
	Webhooks
	Browsers
	Demo     bool `help:"Add a demo strategy and show how to draw from it."`
	NoWorker bool `help:"Leave the background work to other processes."`

	// WorkerOnly serves nothing but health and metrics, and those only with Listen.
	WorkerOnly bool   `kong:"-"`
	Version    string `kong:"-"`
	// Now is the clock of the rules: dates, days and releases. Default: the database's.
	Now func() time.Time `kong:"-"`
	// ProcessClock measures the time since the database's clock was read. Tests
	// set it to skew one instance. Default: time.Now.
	ProcessClock func() time.Time `kong:"-"`
}

// Embedded reports whether the records are in a SQLite file.
func (s Stores) Embedded() bool { return s.MySQL == "" }

// CheckPaired refuses one store without the other: a forgotten flag must not
// send real draws to a local file.
func (s Stores) CheckPaired() error {
	if (s.MySQL == "") != (s.Redis == "") {
		return errors.New("name both --mysql and --redis, or neither to run embedded")
	}
	return nil
}

// settleStores refuses a setting of one mode in the other, since whoever gave it
// expects the records to be somewhere that they are not.
func (s *Stores) settleStores() error {
	switch {
	case !s.Embedded() && s.DataDir != "":
		return errors.New("--data-dir (TOMBOLA_DATA_DIR) is for embedded mode, and nothing in it is read or moved with --mysql; leave out one of the two")
	case s.Embedded() && s.MySQLCA != "":
		return errors.New("--mysql-ca is given without --mysql")
	case s.Redis == "" && s.RedisCA != "":
		return errors.New("--redis-ca is given without --redis")
	case s.Embedded() && s.DataDir == "":
		s.DataDir = defaultDataDir
	}
	return nil
}

func (l Limits) checkLimits() error {
	if !(l.KeyRate >= 0 && l.KeyRate <= 1e9 && l.PlayerRate >= 0 && l.PlayerRate <= 1e9) || l.MaxInFlight < 0 || l.MaxConnections < 0 {
		return errors.New("--key-rate, --player-rate, --max-in-flight and --max-connections must be from 0 to 1000000000")
	}
	return nil
}

// readRoots gives nil, the system's own, for no file.
func readRoots(path string) (roots *x509.CertPool, err error) {
	if path == "" {
		return roots, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}
