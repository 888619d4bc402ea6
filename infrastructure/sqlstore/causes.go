package sqlstore

import (
	"errors"
	"strings"

	"github.com/go-sql-driver/mysql"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"

	"github.com/tombola-engine/tombola/domain"
)

// The causes that more than one error has. Anybody may read a cause, so none holds a name or an address.
const (
	diskFull       = "the disk is full"
	corrupt        = "the database is corrupt; restore a backup"
	readOnly       = "the database is read-only"
	lacksPrivilege = "the account lacks a privilege"
	cannotLogIn    = "the account cannot log in"
	tableMissing   = "a table is missing"
)

var mysqlCauses = map[uint16]string{
	1021: diskFull,
	1114: "a table or its disk is full",
	1030: "the storage engine failed; see the database's log",
	1034: corrupt, 1712: corrupt, 1877: corrupt,
	1036: readOnly, 1874: readOnly, 1881: "innodb_force_recovery is on",
	1044: lacksPrivilege, 1142: lacksPrivilege, 1143: lacksPrivilege,
	1045: cannotLogIn, 1130: cannotLogIn, 1698: cannotLogIn, 1820: cannotLogIn, 1862: cannotLogIn, 3118: cannotLogIn, 4151: cannotLogIn,
	1049: "the database is missing",
	1146: tableMissing, 1932: tableMissing,
	1665: "binlog_format is STATEMENT",
}

var sqliteCauses = map[int]string{
	sqlitecodes.SQLITE_FULL:     diskFull,
	sqlitecodes.SQLITE_IOERR:    "the disk failed a read or a write, and may be full",
	sqlitecodes.SQLITE_CORRUPT:  corrupt,
	sqlitecodes.SQLITE_NOTADB:   corrupt,
	sqlitecodes.SQLITE_READONLY: readOnly,
	sqlitecodes.SQLITE_CANTOPEN: "the database file cannot be opened",
}

// causeOf names a failure that lasts until somebody mends the database, and is
// empty for any other. Nothing that a request holds can bring one about.
func causeOf(err error) string {
	if errors.Is(err, errUnsafe) {
		return errUnsafe.Error() + "; the server's log names the setting"
	}
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return mysqlCauses[failure.Number]
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteCauses[failure.Code()&0xff]
	}
	return ""
}

const mysqlDataTooLong = 1406

// explainTooLarge turns a write that can never fit into a refusal, so that the caller does not send it again.
func explainTooLarge(err error) error {
	failure, fromServer := errors.AsType[*mysql.MySQLError](err)
	switch {
	// The server has three numbers for this, of which one is that of any unknown error.
	case errors.Is(err, mysql.ErrPktTooLarge), fromServer && strings.Contains(failure.Message, "max_allowed_packet"):
		return domain.Errorf(domain.TooLarge, "too_large", "this is larger than the database's max_allowed_packet; raise that setting, or send less")
	case fromServer && failure.Number == mysqlDataTooLong:
		return domain.Errorf(domain.TooLarge, "too_large", "a value is longer than the database holds: %s", failure.Message)
	}
	return err
}
