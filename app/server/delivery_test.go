package server

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tombola-engine/tombola/domain/delivery"
)

func TestByDefaultAnEventIsTriedForDays(t *testing.T) {
	var start time.Time
	win, now := delivery.Win{Event: delivery.Event{Type: delivery.Awarded}}, start
	for !win.Attempted(delivery.Attempt{Event: win.Event, Reason: "down", At: now}, Webhooks{}.schedule(), now) {
		now = win.Event.DueAt
	}
	assert.InDelta(t, 74, now.Sub(start).Hours(), 6)
}
