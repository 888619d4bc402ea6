package coupon

import (
	"cmp"
	"context"
	"slices"

	"github.com/tombola-engine/tombola/domain"
)

// CodeWithdrawal is what became of the codes that were to leave a pool, or in a dry run what would.
type CodeWithdrawal struct {
	Withdrawn int64         `json:"withdrawn"`
	Won       int64         `json:"won" doc:"Codes that stay, since somebody has won them."`
	Absent    int64         `json:"absent" doc:"Codes of the file that are not in this pool."`
	Skipped   []SkippedCode `json:"skipped" doc:"The file's first 1,000 codes that are won or absent."`
	Preview   *CodePreview  `json:"preview,omitempty" doc:"Only in a dry run with a file."`
	PoolSize
}

// SkippedCode is a line whose code could not be withdrawn.
type SkippedCode struct {
	Line   int    `json:"line"`
	Reason string `json:"reason" enum:"won,absent"`
}

// The reasons of a SkippedCode.
const (
	SkippedWon    = "won"
	SkippedAbsent = "absent"
)

// Withdraw takes the codes of a file out of a pool, but for those that were won.
// Sending the file again changes nothing, or finishes what was cut off.
func (p *Pools) Withdraw(ctx context.Context, pool Pool, codes []Code) (CodeWithdrawal, error) {
	var steps steps
	result, err := withdrawWith(pool, codes, func(some []string) (map[string]Holding, error) {
		steps.begin()
		return p.Store.Withdraw(ctx, pool, some)
	})
	if err == nil {
		result.PoolSize, err = p.sizeAfterChange(ctx, pool)
	}
	return result, err
}

// PreviewWithdraw says what Withdraw would do, and changes nothing.
func (p *Pools) PreviewWithdraw(ctx context.Context, pool Pool, codes []Code) (CodeWithdrawal, error) {
	size, err := p.size(ctx, pool, pool.CheckWithdrawal)
	if err != nil {
		return CodeWithdrawal{}, err
	}
	result, err := withdrawWith(pool, codes, func(some []string) (map[string]Holding, error) { return p.Store.Find(ctx, some) })
	result.Preview, result.PoolSize = previewOf(codes), size
	return result, err
}

// withdrawWith passes each code to withdraw once, and accounts for it.
func withdrawWith(pool Pool, codes []Code, withdraw func([]string) (map[string]Holding, error)) (CodeWithdrawal, error) {
	seen := make(map[string]bool, len(codes))
	codes = slices.DeleteFunc(slices.Clone(codes), func(code Code) bool {
		repeated := seen[code.Text]
		seen[code.Text] = true
		return repeated
	})
	// From the end, so that undoing the latest import moves no other code.
	slices.Reverse(codes)
	result := CodeWithdrawal{Skipped: []SkippedCode{}}
	for chunk := range slices.Chunk(codes, codesPerStep) {
		texts := make([]string, len(chunk))
		for i, code := range chunk {
			texts[i] = code.Text
		}
		found, err := withdraw(texts)
		if err != nil {
			return CodeWithdrawal{}, err
		}
		for _, code := range chunk {
			switch holding := found[code.Text]; {
			case holding.Pool != pool:
				result.Absent, result.Skipped = result.Absent+1, append(result.Skipped, SkippedCode{code.Line, SkippedAbsent})
			case holding.Won:
				result.Won, result.Skipped = result.Won+1, append(result.Skipped, SkippedCode{code.Line, SkippedWon})
			default:
				result.Withdrawn++
			}
		}
	}
	slices.Reverse(result.Skipped)
	result.Skipped = result.Skipped[:min(len(result.Skipped), maxListedLines)]
	return result, nil
}

// Progress is how far a request to withdraw all codes has come.
type Progress struct {
	Withdrawn int64
	State     RequestState
}

// RequestState says whether a request may withdraw more.
type RequestState string

// An import stops the requests that are unfinished.
const (
	Unfinished RequestState = "unfinished"
	Finished   RequestState = "finished"
	Stopped    RequestState = "stopped"
)

func (p Progress) refusal() error {
	if p.State != Stopped {
		return nil
	}
	return domain.Errorf(domain.Refused, "imported_since",
		"codes were imported before this withdrawal had finished, so it stopped after %d; name the rest in a file, or withdraw all with a new request_id", p.Withdrawn)
}

// WithdrawAll takes every code that nobody has won out of a pool. A repeated
// request finishes what was cut off, and takes no code that was imported since.
func (p *Pools) WithdrawAll(ctx context.Context, pool Pool, requestID string) (CodeWithdrawal, error) {
	var steps steps
	progress, err := p.Store.Progress(ctx, pool, requestID)
	for err == nil && progress.State == Unfinished {
		steps.begin()
		progress, err = p.Store.WithdrawLast(ctx, pool, requestID, codesPerStep)
	}
	if err := cmp.Or(err, progress.refusal()); err != nil {
		return CodeWithdrawal{}, err
	}
	size, err := p.sizeAfterChange(ctx, pool)
	return withdrawalOfAll(progress.Withdrawn, size), err
}

// PreviewWithdrawAll says what WithdrawAll would answer, and changes nothing.
func (p *Pools) PreviewWithdrawAll(ctx context.Context, pool Pool, requestID string) (CodeWithdrawal, error) {
	progress, err := p.Store.Progress(ctx, pool, requestID)
	if err := cmp.Or(err, progress.refusal()); err != nil {
		return CodeWithdrawal{}, err
	}
	size, err := p.size(ctx, pool, pool.CheckWithdrawal)
	if progress.State == Unfinished {
		progress.Withdrawn += size.Left
	}
	return withdrawalOfAll(progress.Withdrawn, size), err
}

func withdrawalOfAll(withdrawn int64, size PoolSize) CodeWithdrawal {
	return CodeWithdrawal{Withdrawn: withdrawn, Won: size.Used, Skipped: []SkippedCode{}, PoolSize: size}
}
