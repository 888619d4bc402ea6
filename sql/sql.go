// Package sql holds the schema as numbered migrations, written for MySQL.
package sql

import "embed"

// Migrations is every NNNNN_name.sql file. Each statement must be safe to run
// twice, since MySQL cannot roll back a migration that stops half-way.
//
//go:embed *.sql
var Migrations embed.FS
