package coupon

import (
	"context"
	"slices"
)

// CodeImport is what became of a file, or in a dry run what would.
type CodeImport struct {
	Added    int          `json:"added"`
	Repeated int          `json:"repeated" doc:"Codes that were left out."`
	Repeats  []Repeat     `json:"repeats" doc:"The first 1,000 of them."`
	Preview  *CodePreview `json:"preview,omitempty" doc:"Only in a dry run."`
	PoolSize
}

// Repeat is a code that the file or a pool already had.
type Repeat struct {
	Line      int   `json:"line"`
	FirstLine int   `json:"first_line,omitempty" doc:"Where the file first has the code."`
	Strategy  int64 `json:"strategy_id,omitempty" doc:"With award_id, the pool that has the code."`
	Award     int64 `json:"award_id,omitempty"`
}

// CodePreview is how a file was read.
type CodePreview struct {
	Count int    `json:"count" doc:"Codes in the file, repeats included."`
	First []Code `json:"first" doc:"The first five."`
	Last  []Code `json:"last" doc:"The last five of the rest."`
}

const (
	maxListedLines = 1000
	previewCodes   = 5
)

func previewOf(codes []Code) *CodePreview {
	first := min(len(codes), previewCodes)
	return &CodePreview{Count: len(codes), First: codes[:first], Last: codes[max(first, len(codes)-previewCodes):]}
}

// Import adds the codes of a file from Read. If it fails part of the way, the
// same file may be sent again: what is already there is left out.
func (p *Pools) Import(ctx context.Context, pool Pool, codes []Code) (CodeImport, error) {
	var steps steps
	result, err := importWith(codes, func(fresh []string) (map[string]Holding, error) {
		steps.begin()
		return p.Store.Add(ctx, pool, fresh)
	})
	if err == nil {
		result.PoolSize, err = p.sizeAfterChange(ctx, pool)
	}
	return result, err
}

// PreviewImport says what Import would do, and stores nothing.
func (p *Pools) PreviewImport(ctx context.Context, pool Pool, codes []Code) (CodeImport, error) {
	size, err := p.size(ctx, pool, pool.CheckOpen)
	if err != nil {
		return CodeImport{}, err
	}
	result, err := importWith(codes, func(fresh []string) (map[string]Holding, error) { return p.Store.Find(ctx, fresh) })
	result.Preview, result.PoolSize = previewOf(codes), size
	return result, err
}

// importWith passes each code to add once, and accounts for every line.
func importWith(codes []Code, add func([]string) (map[string]Holding, error)) (CodeImport, error) {
	result := CodeImport{Repeats: []Repeat{}}
	firstLine := make(map[string]int, len(codes))
	for chunk := range slices.Chunk(codes, codesPerStep) {
		var fresh []string
		for _, code := range chunk {
			if firstLine[code.Text] == 0 {
				firstLine[code.Text], fresh = code.Line, append(fresh, code.Text)
			}
		}
		known, err := add(fresh)
		if err != nil {
			return CodeImport{}, err
		}
		for _, code := range chunk {
			if first := firstLine[code.Text]; first != code.Line {
				result.repeat(Repeat{Line: code.Line, FirstLine: first})
			} else if other, found := known[code.Text]; found && !other.LeftOver() {
				result.repeat(Repeat{Line: code.Line, Strategy: other.Strategy, Award: other.Award})
			}
		}
	}
	result.Added = len(codes) - result.Repeated
	return result, nil
}

func (i *CodeImport) repeat(r Repeat) {
	if i.Repeated++; i.Repeated <= maxListedLines {
		i.Repeats = append(i.Repeats, r)
	}
}
