package commands_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

const oneMug = "{id: 1, awards: [{id: 1, title: Mug, weight: 1}]}"

func through(t *testing.T, proxy http.Handler) (env []string) {
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return []string{"TOMBOLA_URL=" + server.URL, "TOMBOLA_KEY=" + throwaway.AdminKey}
}

func TestNoCommandFollowsARedirect(t *testing.T) {
	s := st.Start(t, st.NoWorker)
	s.Apply(1, oneMug)
	s.Draw(1, "somebody else")
	file := write(t, oneMug)
	for _, status := range []int{http.StatusMovedPermanently, http.StatusPermanentRedirect} {
		env := through(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, s.URL+r.RequestURI, status) }))
		for _, args := range [][]string{{"draw", "1", "--user", "ada"}, {"apply", file}, {"audit"}, {"export", "1"}, {"explain", "1", "1"}} {
			result := run(t, env, args...)
			assert.Equal(t, 1, result.exit, args)
			assert.Empty(t, result.out, args)
			assert.True(t, strings.HasSuffix(result.err, "pass --url "+s.URL+"\n"), result.err)
		}
	}
	assert.EqualValues(t, 1, s.Number("SELECT COUNT(*) FROM draw"))
}

func TestApplyBehindAProxyThatChangesETags(t *testing.T) {
	s := st.Start(t, st.NoWorker)
	target, err := url.Parse(s.URL)
	require.NoError(t, err)
	changing := func(change func(tag string) string) []string {
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ModifyResponse = func(r *http.Response) error {
			if tag := r.Header.Get("ETag"); tag != "" {
				r.Header.Set("ETag", change(tag))
			}
			return nil
		}
		return through(t, proxy)
	}
	compressing := changing(func(tag string) string { return strings.TrimSuffix(tag, `"`) + `-gzip"` })
	for _, version := range []string{"version 1", "version 2"} {
		result := run(t, compressing, "apply", write(t, strings.Replace(oneMug, "Mug", version, 1)))
		assert.Contains(t, result.out, version, result.err)
	}
	result := run(t, changing(func(string) string { return "" }), "apply", write(t, oneMug))
	assert.Equal(t, 1, result.exit)
	assert.Contains(t, result.err, "no ETag")
}
