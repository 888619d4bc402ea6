package servertest

import (
	"database/sql"
	"strings"

	"github.com/stretchr/testify/require"
)

// Backup copies every row of the database. The function that it gives puts them
// back and breaks no connection, like a restart that the instances do not notice.
func (s *Site) Backup() (restore func()) {
	s.t.Helper()
	list := "SHOW TABLES"
	if s.Stores.Embedded() {
		list = "SELECT name FROM sqlite_schema WHERE type = 'table'"
	}
	tables := map[string][][]any{}
	s.transact(sql.LevelRepeatableRead, func(tx *sql.Tx) {
		for _, name := range s.rows(tx, list) {
			table, isText := name[0].(string)
			if !isText {
				table = string(name[0].([]byte))
			}
			tables[table] = s.rows(tx, "SELECT * FROM "+table)
		}
	})
	return func() {
		s.transact(sql.LevelDefault, func(tx *sql.Tx) {
			for table, rows := range tables {
				_, err := tx.ExecContext(s.t.Context(), "DELETE FROM "+table)
				require.NoError(s.t, err)
				for _, row := range rows {
					_, err := tx.ExecContext(s.t.Context(), "INSERT INTO "+table+" VALUES (?"+strings.Repeat(",?", len(row)-1)+")", row...)
					require.NoError(s.t, err)
				}
			}
		})
	}
}

func (s *Site) transact(level sql.IsolationLevel, work func(*sql.Tx)) {
	tx, err := s.SQL.BeginTx(s.t.Context(), &sql.TxOptions{Isolation: level})
	require.NoError(s.t, err)
	work(tx)
	require.NoError(s.t, tx.Commit())
}

func (s *Site) rows(tx *sql.Tx, query string) (all [][]any) {
	rows, err := tx.QueryContext(s.t.Context(), query)
	require.NoError(s.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(s.t, err)
	for rows.Next() {
		row, into := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		require.NoError(s.t, rows.Scan(into...))
		all = append(all, row)
	}
	require.NoError(s.t, rows.Err())
	return all
}
