package upgrade_test

import (
	"log"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// keptLog is a log that a test can read while a server writes it.
type keptLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *keptLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *keptLog) has(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), text)
}

func TestAStrategyThatAChangedRuleAffectsIsNamedUntilItIsPublishedAgain(t *testing.T) {
	eachKept(t, "bundle.jsonl", func(t *testing.T, folder string) {
		site, kept := restored(t, folder), &keptLog{}
		defer log.SetOutput(log.Writer())
		log.SetOutput(kept)
		i := site.Start()
		st.Eventually(t, "the log's notice", func() bool { return kept.has("publish it again strategy=3") })

		audit := st.As[httpapi.Audit](i.Admin(http.MethodGet, "/v1/audit", nil))
		assert.True(t, audit.Clean)
		var codes []string
		for _, notice := range audit.Notices {
			assert.EqualValues(t, guarded, notice.Strategy, "the others are not affected, or are closed")
			codes = append(codes, notice.Code)
		}
		assert.Equal(t, []string{"now_refused", "guard_skipped", "undecided_condition"}, codes)
		assert.Contains(t, string(i.Admin(http.MethodGet, "/v1/overview", nil).OK().Body), `"old_rules"`)

		i.Admin(http.MethodPost, st.Path(guarded, "/assemble"), nil).Refused(http.StatusUnprocessableEntity, "invalid_strategy")
		i.Apply(guarded, strings.Replace(guardedFile(""), `value: "50"`, "amount: 50", 1))
		assert.Empty(t, st.As[httpapi.Audit](i.Admin(http.MethodGet, "/v1/audit", nil)).Notices)
		assert.NotContains(t, string(i.Admin(http.MethodGet, "/v1/overview", nil).OK().Body), `"old_rules"`)
		assert.NotEqualValues(t, 2, st.Won(i.Draw(guarded, "p0")), "the tier no longer skips the age condition")
		closeAndVerify(t, i, guarded)
	})
}
