package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func init() { cases["report"] = benchCase{run: benchReport, long: true} }

const (
	reportDraws     = 1_000_000
	reportDelivered = 800_000
	moneyStrategy   = `
timezone: Asia/Kathmandu
awards:
  - {id: 1, title: Points, weight: 70, amount: {min: 1, max: 100}, unit: points}
  - {id: 2, title: Cash, weight: 29, amount: {min: 0.01, max: 5}, unit: CNY}
  - {id: 3, title: Mug, weight: 1, cost: 12.5, unit: CNY}
`
)

func benchReport(b *bench) error {
	for i, serve := range []func(...string) (*site, error){b.serve, b.serveEmbedded} {
		fmt.Println([]string{"on MySQL and Redis", "embedded"}[i])
		s, err := serve()
		if err != nil {
			return err
		}
		if err := s.fillForReport(); err != nil {
			return err
		}
		if err := b.timeReports(s); err != nil {
			return err
		}
		if err := b.reportDrawsDuring(s, 1, "a report", "report", "1"); err != nil {
			return err
		}
		// Most of that is the start of a process, on the cores that the draws use.
		err = b.reportDrawsBeside(s, 1, "ten reports a second", func(ctx context.Context) error {
			_, err := s.admin(http.MethodGet, "/v1/strategies/1/report?by=day", "")
			time.Sleep(100 * time.Millisecond)
			return cmp.Or(err, ctx.Err())
		})
		if err != nil {
			return err
		}
		s.Kill()
	}
	return nil
}

// fillForReport makes draws that all win, and delivers most of them.
func (s *site) fillForReport() error {
	if err := s.apply(1, moneyStrategy); err != nil {
		return err
	}
	filling := drawing(s.Addr, 1, newPlayer, `,"count":100`)
	filling.connections, filling.duration, filling.requests = 16, 20*time.Minute, reportDraws/100
	if filled, err := filling.run(); err != nil || filled.ok != filling.requests {
		return errors.Join(fmt.Errorf("%d draws were made", 100*filled.ok), err)
	}
	var ids []string
	rows, err := s.db.Query(fmt.Sprint("SELECT id FROM draw WHERE strategy_id = 1 ORDER BY id LIMIT ", reportDelivered))
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		ids = append(ids, "")
		err = rows.Scan(&ids[len(ids)-1])
	}
	if err := errors.Join(err, rows.Err()); err != nil {
		return err
	}
	for some := range slices.Chunk(ids, 1000) {
		body, _ := json.Marshal(httpapi.WinIDs{IDs: some}) // strings, which always encode
		if _, err := s.admin(http.MethodPost, "/v1/strategies/1/wins/deliver", string(body)); err != nil {
			return err
		}
	}
	return nil
}

// timeReports fails unless each report counts every win.
func (b *bench) timeReports(s *site) error {
	for _, by := range []string{"award", "day"} {
		times := make([]time.Duration, b.rounds)
		for i := range times {
			started := time.Now()
			answer, err := s.admin(http.MethodGet, "/v1/strategies/1/report?by="+by, "")
			times[i] = time.Since(started)
			var got report.Report
			if err := errors.Join(err, json.Unmarshal(answer, &got)); err != nil {
				return err
			}
			var pending, delivered int64
			for _, row := range got.Rows {
				pending, delivered = pending+row.Pending, delivered+row.Delivered
			}
			if delivered != reportDelivered || pending != reportDraws-reportDelivered {
				return fmt.Errorf("the report by %s has %d wins pending and %d delivered", by, pending, delivered)
			}
		}
		fmt.Printf("report by %s on %d draws, %d of them delivered: at most %s\n", by, reportDraws, reportDelivered, slices.Max(times).Round(100*time.Microsecond))
	}
	audit, err := b.command(context.Background(), s.environment(), "audit", "1")
	if err == nil {
		audit.print("audit", reportDraws)
	}
	return err
}
