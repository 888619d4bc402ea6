package strategy

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"math"
	"strconv"
	"sync"
)

// Dice derives every random choice of a version from its secret. A roll depends
// on nothing that a player chooses, so no retry gives a second one.
type Dice struct{ hashers sync.Pool }

type hasher struct {
	mac     hash.Hash
	scratch []byte
}

// What a roll is for. Each purpose has its own stream.
const (
	ForPick    = "pick"
	ForAmount  = "amount"
	ForRelease = "release"
)

// NewDice makes the dice of one secret.
func NewDice(secret []byte) *Dice {
	return &Dice{hashers: sync.Pool{New: func() any { return &hasher{mac: hmac.New(sha256.New, secret)} }}}
}

// Roll gives a number from 0 to sides-1, each equally likely. It reads the first
// 8 bytes of HMAC-SHA-256(secret, "purpose:number:attempt:subject") and tries
// the next attempt when they fall in the uneven remainder at the top.
func (d *Dice) Roll(purpose string, number int64, subject string, sides uint64) uint64 {
	h := d.hashers.Get().(*hasher)
	defer d.hashers.Put(h)
	highest := math.MaxUint64 - -sides%sides
	for attempt := int64(0); ; attempt++ {
		message := append(append(h.scratch[:0], purpose...), ':')
		message = append(strconv.AppendInt(message, number, 10), ':')
		message = append(strconv.AppendInt(message, attempt, 10), ':')
		message = append(message, subject...)
		h.mac.Reset()
		h.mac.Write(message)
		h.scratch = h.mac.Sum(message[:0])
		if word := binary.BigEndian.Uint64(h.scratch); word <= highest {
			return word % sides
		}
	}
}
