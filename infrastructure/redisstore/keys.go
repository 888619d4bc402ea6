package redisstore

import (
	"strconv"

	"github.com/tombola-engine/tombola/domain/stock"
)

// No key expires, and any may be lost: all are rebuilt from SQL. The strategy is
// the hash tag, so that a script's keys share a Cluster slot.

// awardKeys gives an award's keys in the order that every script takes them:
//
//	left     string  units not locked
//	total    string  the number of slots that left counts down from
//	slots    bitmap  bit n is set while slot n is locked; bit 0 is always set
//	scratch  bitmap  exists only inside the restore script
func (s *Store) awardKeys(shelf stock.Shelf) []string {
	base := s.prefix + ":{" + strconv.FormatInt(shelf.Strategy, 10) + "}:award:" + strconv.FormatInt(shelf.Award, 10)
	return []string{base + ":left", base + ":total", base + ":slots", base + ":scratch"}
}

// busyKey is a sorted set of the strategies that took slots, scored by when.
func (s *Store) busyKey() string { return s.prefix + ":busy" }
