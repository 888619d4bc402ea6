package main

import (
	"database/sql"
	"math/rand/v2"
	"net/http"

	"github.com/gin-gonic/gin"
	_ "modernc.org/sqlite" // to count the embedded records
)

// rivals are the servers that Tombola is held against. Each takes its address first.
var rivals = map[string]func(args []string) error{"echo": serveEcho, "plain-draw": servePlainDraw}

type rivalRequest struct {
	UserID    string `json:"user_id"`
	RequestID string `json:"request_id"`
}

// serveRival answers every POST with what answer makes of its JSON.
func serveRival[Body any](address string, answer func(Body) (any, error)) error {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.POST("/*path", func(c *gin.Context) {
		var body Body
		if c.BindJSON(&body) != nil {
			return
		}
		if reply, err := answer(body); err != nil {
			c.String(http.StatusInternalServerError, "%v", err)
		} else {
			c.JSON(http.StatusOK, reply)
		}
	})
	return router.Run(address)
}

// serveEcho is the ceiling: the same request, sent back.
func serveEcho(args []string) error {
	return serveRival(args[0], func(body rivalRequest) (any, error) { return body, nil })
}

// openRivalDB gives a rival a pool and its tables.
func openRivalDB(dsn string, statements ...string) (*sql.DB, error) {
	db, err := sql.Open("mysql", dsn+"?interpolateParams=true")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(32)
	db.SetMaxIdleConns(32)
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			return nil, err
		}
	}
	return db, nil
}

// servePlainDraw is the obvious design: one transaction a draw, which counts the
// player's draws, takes a unit from the award's row and stores the record.
func servePlainDraw(args []string) error {
	db, err := openRivalDB(args[1],
		"CREATE TABLE award (id INT PRIMARY KEY, surplus BIGINT NOT NULL)",
		"INSERT INTO award VALUES (1, 1e8), (2, 1e8), (3, 1e8), (4, 1e8)",
		`CREATE TABLE draw (id BIGINT AUTO_INCREMENT PRIMARY KEY, user_id VARBINARY(128) NOT NULL, number BIGINT NOT NULL,
			request_id VARBINARY(128) NOT NULL, award_id INT NOT NULL, UNIQUE (user_id, number), UNIQUE (user_id, request_id))`)
	if err != nil {
		return err
	}
	awards := [...]int{1, 1, 1, 1, 2, 2, 2, 3, 3, 4}
	return serveRival(args[0], func(body rivalRequest) (any, error) {
		tx, err := db.Begin()
		if err != nil {
			return nil, err
		}
		defer func() { _ = tx.Rollback() }()
		award, done := awards[rand.IntN(len(awards))], 0
		if err := tx.QueryRow("SELECT COUNT(*) FROM draw WHERE user_id = ?", body.UserID).Scan(&done); err != nil {
			return nil, err
		}
		if _, err := tx.Exec("INSERT INTO draw VALUES (NULL, ?, ?, ?, ?)", body.UserID, done+1, body.RequestID, award); err != nil {
			return nil, err
		}
		if _, err := tx.Exec("UPDATE award SET surplus = surplus - 1 WHERE id = ? AND surplus > 0", award); err != nil {
			return nil, err
		}
		return gin.H{"award_id": award, "number": done + 1}, tx.Commit()
	})
}
