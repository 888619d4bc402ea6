package httpapi

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/proof"
)

const (
	maxExports = 2
	// exportPatience is how long a reader may take over one page.
	exportPatience = 2 * time.Minute
	csvType        = "text/csv; charset=utf-8"
	bundleType     = "application/jsonl"
)

type exportInput struct {
	StrategyPath
	Proof    bool             `query:"proof" doc:"The bundle that tombola verify reads, in place of CSV. It takes no filter."`
	UserID   string           `query:"user_id"`
	AwardID  int64            `query:"award_id" minimum:"1"`
	WinsOnly bool             `query:"wins_only" doc:"Only the wins that stand: none that was voided or has lapsed."`
	States   []delivery.Stage `query:"state" enum:"pending,claimed,delivered,lapsed,voided" doc:"Only the wins in one of these states. pending includes claimed."`
}

func (a *API) serveExport(prover *proof.Prover) {
	running := semaphore.NewWeighted(maxExports)
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/export", "exportDraws", "Stream the draws as CSV, or as a proof bundle"},
		func(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
			filter := proof.Filter{User: in.UserID, Award: in.AwardID, WinsOnly: in.WinsOnly, Stages: in.States}
			if in.Proof && !filter.All() {
				return nil, domain.Invalidf("a proof holds every draw, so it takes no filter")
			}
			return &huma.StreamResponse{Body: func(stream huma.Context) {
				out := &download{Context: humagin.Unwrap(stream), giveWay: a.givingWay(ctx)}
				if !running.TryAcquire(1) {
					out.end(domain.Errorf(domain.Throttled, "busy", "%d exports are running on this instance; try again when one has ended", maxExports))
					return
				}
				defer running.Release(1)
				if in.Proof {
					out.mediaType, out.name = bundleType, fmt.Sprintf("strategy-%d-proof.jsonl", in.ID)
					out.end(prover.WriteBundle(ctx, out, in.ID))
				} else {
					out.mediaType, out.name = csvType, fmt.Sprintf("strategy-%d-draws.csv", in.ID)
					out.end(prover.WriteCSV(ctx, out, in.ID, filter))
				}
			}}, nil
		}, func(op *huma.Operation) {
			op.Responses = map[string]*huma.Response{
				"200":     {Description: "The file. A stream that fails is cut off, never ended.", Content: content[string](a, csvType, bundleType)},
				"default": {Description: "Error", Content: content[Problem](a, problemType)},
			}
		})
}

// download is an answer that is written a page at a time.
type download struct {
	*gin.Context
	mediaType, name string
	giveWay         func()
}

func (d *download) Write(page []byte) (int, error) {
	if !d.Writer.Written() {
		d.Header("Content-Type", d.mediaType)
		d.Header("Content-Disposition", `attachment; filename="`+d.name+`"`)
		d.Header("X-Content-Type-Options", "nosniff")
		d.Header("Cache-Control", "no-store")
	}
	d.giveWay()
	d.setDeadline(time.Now().Add(exportPatience))
	defer d.setDeadline(time.Time{})
	return d.Writer.Write(page)
}

// setDeadline does nothing to a writer that has no deadlines.
func (d *download) setDeadline(deadline time.Time) {
	_ = http.NewResponseController(d.Writer).SetWriteDeadline(deadline)
}

// end cuts the connection if the file has begun and cannot be finished: a clean
// end would make half of it look like the whole.
func (d *download) end(err error) {
	switch {
	case err == nil:
		d.setDeadline(time.Now().Add(exportPatience)) // for the tail, which is still in the server's buffer
	case !d.Writer.Written():
		fail(d.Context, err)
	default:
		slog.WarnContext(d.Request.Context(), "an export was cut off", "file", d.name, "error", err)
		// A proxy that speaks HTTP/1.0 hides the cut, so the file says it too.
		_, _ = d.Write([]byte("INCOMPLETE: the export failed here; export again\r\n"))
		d.Writer.Flush()
		panic(http.ErrAbortHandler)
	}
}
