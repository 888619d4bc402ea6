package main

import (
	"fmt"
	"time"
)

func init() { cases["idle"] = benchCase{run: benchIdle, long: true} }

// idleStrategy gives every background job something that it could look at.
const idleStrategy = `
webhook: https://shop.example/wins
awards: [{id: 1, title: Phone, weight: 1, stock: 10, claim_within: 24h}]
`

// benchIdle shows what a server at rest spends, with some strategies and with many.
func benchIdle(b *bench) error {
	s, err := b.serve()
	if err != nil {
		return err
	}
	var applied int64
	for _, strategies := range []int64{100, 2000} {
		for ; applied < strategies; applied++ {
			if err := s.apply(applied+1, idleStrategy); err != nil {
				return err
			}
		}
		time.Sleep(5 * time.Second) // for the database's own tidying
		const seconds = 20
		err := b.reportCPU(s, fmt.Sprint("second, with ", strategies, " idle strategies"), func() (int64, error) {
			time.Sleep(seconds * time.Second)
			return seconds, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
