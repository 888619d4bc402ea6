package stock

import (
	"context"
	"fmt"
	"sync"
)

// Proof says that SQL has stored so many of an award's slots as won.
type Proof struct {
	Won  int64
	UpTo int64 // none of those wins has a higher id
}

// Records is what SQL says of an award for which Redis has no slot.
type Records struct {
	Proof
	Free []int64 // the lowest slots with no record, ascending; at most MaxFree

	readAt int64 // by holders.now
}

// MaxFree is more slots than an instance has requests to contend with at once.
const MaxFree = 4096

// proofs remembers the last proof of each award, so that a sold-out award costs a
// draw no round trip. The commit checks it.
type proofs struct{ byShelf sync.Map }

func (p *proofs) of(shelf *Shelf) Proof {
	stored, _ := p.byShelf.Load(shelf.id())
	proof, _ := stored.(Proof)
	return proof
}

// ForgetProof is for a sell-out that a commit did not find stored.
func (k *Keeper) ForgetProof(shelf *Shelf) { k.proofs.byShelf.Delete(shelf.id()) }

// lookUp asks the records. Requests that ask at once share one answer, which may be a moment old.
func (k *Keeper) lookUp(shelf *Shelf) (Records, error) {
	records, err, _ := k.lookUps.Do(fmt.Sprint(shelf.id(), shelf.Ceiling()), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		readAt := k.holders.now()
		records, err := k.ledger.Prove(ctx, *shelf)
		if records.readAt = readAt; err == nil {
			k.proofs.byShelf.Store(shelf.id(), records.Proof)
		}
		return records, err
	})
	return records.(Records), err
}
