// Package mysqldsn reads the address of a MySQL database, as the driver's DSN or as a URL.
package mysqldsn

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The errors quote nothing, since any part of a mistyped address may be the password.
var (
	errForm = errors.New("is not of the form user:password@tcp(host:port)/database or mysql://user:password@host:port/database")
	errURL  = errors.New("is not of the form mysql://user:password@host:port/database; percent-encode any punctuation in the password")
	errMode = errors.New("has an ssl-mode other than DISABLED, PREFERRED, REQUIRED, VERIFY_CA and VERIFY_IDENTITY")
)

var scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)

// Parse requires a database's name. Its error is a predicate, to follow the name of the flag.
func Parse(address string) (*mysql.Config, error) {
	if scheme.MatchString(address) {
		return parseURL(address)
	}
	config, err := mysql.ParseDSN(address)
	if err != nil || config.DBName == "" || strings.Contains(config.DBName+config.Addr, "@") || !slices.Contains([]string{"tcp", "tcp6", "unix"}, config.Net) {
		return nil, errForm
	}
	return config, nil
}

// tlsOf gives the driver's setting for each ssl-mode, which is how hosted databases spell it in their URLs.
var tlsOf = map[string]string{"DISABLED": "false", "PREFERRED": "preferred", "REQUIRED": "skip-verify", "VERIFY_CA": "true", "VERIFY_IDENTITY": "true"}

func parseURL(address string) (*mysql.Config, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "mysql" && parsed.Scheme != "mariadb" || parsed.Hostname() == "" || strings.Contains(address, "#") {
		return nil, errURL
	}
	database := strings.TrimPrefix(parsed.Path, "/")
	options, err := url.ParseQuery(parsed.RawQuery)
	if err != nil || database == "" || strings.Contains(parsed.EscapedPath()[1:]+parsed.RawQuery, "@") || strings.Contains(database, "/") {
		return nil, errURL
	}
	if options.Has("ssl-mode") {
		setting, known := tlsOf[strings.ToUpper(options.Get("ssl-mode"))]
		if !known {
			return nil, errMode
		}
		options.Del("ssl-mode")
		options.Set("tls", setting)
	}
	config, err := mysql.ParseDSN("tcp(" + net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "3306")) + ")/?" + options.Encode())
	if err != nil {
		return nil, errURL
	}
	config.User, config.DBName = parsed.User.Username(), database
	config.Passwd, _ = parsed.User.Password()
	return config, nil
}
