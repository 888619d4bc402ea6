package mysqldsn

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAURLMeansTheSameAsItsDSN(t *testing.T) {
	for address, dsn := range map[string]string{
		"mysql://app:pw@db/raffle":                          "app:pw@tcp(db:3306)/raffle",
		"MariaDB://app@db:3307/raffle":                      "app@tcp(db:3307)/raffle",
		"mysql://app:p%2F%40%3F%23%25@db/raffle":            "app:p/@?#%@tcp(db:3306)/raffle",
		"mysql://app%40corp:p@ss@[::1]/raffle":              "app@corp:p@ss@tcp([::1]:3306)/raffle",
		"mysql://app:pw@db/raffle?tls=true&timeout=9s":      "app:pw@tcp(db:3306)/raffle?timeout=9s&tls=true",
		"mysql://app:pw@db/raffle?ssl-mode=REQUIRED":        "app:pw@tcp(db:3306)/raffle?tls=skip-verify",
		"mysql://app:pw@db/raffle?ssl-mode=verify_identity": "app:pw@tcp(db:3306)/raffle?tls=true",
		"mysql:pw@tcp(db:3306)/raffle":                      "mysql:pw@tcp(db:3306)/raffle",
		"app:a://b@unix(/run/mysql.sock)/raffle":            "app:a://b@unix(/run/mysql.sock)/raffle",
	} {
		config, err := Parse(address)
		require.NoError(t, err, address)
		assert.Equal(t, dsn, config.FormatDSN())
	}
}

func TestABadAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for address, cause := range map[string]string{
		"app:hunter2@db/raffle":                        "user:password@tcp(host:port)/database",
		"app:hunter2@tcp(db)/":                         "user:password@tcp(host:port)/database",
		"jdbc:mysql://db/raffle?password=hunter2":      "mysql://user:password@host",
		"postgres://app:hunter2@db/raffle":             "mysql://user:password@host",
		"mysql://app:hunter2@tcp(db:3306)/raffle":      "mysql://user:password@host",
		"mysql://app:hunter2@db":                       "mysql://user:password@host",
		"mysql://app:hunter2@/raffle":                  "mysql://user:password@host",
		"mysql://app:12/hunter2@db/raffle":             "percent-encode",
		"mysql://app:12/x?hunter2=@db/raffle":          "percent-encode",
		"mysql://app:12/hunter2#@db/raffle":            "percent-encode",
		"mysql://app:hunter2@db/raffle?ssl-mode=maybe": "ssl-mode",
	} {
		_, err := Parse(address)
		require.ErrorContains(t, err, cause, address)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
