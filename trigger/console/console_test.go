package console

import (
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scripts gives the source of each module under a folder, by its name.
func scripts(t *testing.T, folder string) map[string]string {
	sources := map[string]string{}
	require.NoError(t, fs.WalkDir(web, folder, func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".js") {
			var source []byte
			source, err = web.ReadFile(name)
			sources[name] = string(source)
		}
		return err
	}))
	require.NotEmpty(t, sources)
	return sources
}

var (
	translated  = regexp.MustCompile(`\bt\((?:'([^']*)')?`)
	translation = regexp.MustCompile(`(?m)^  '([^']*)': '([^']+)',$`)
	placeholder = regexp.MustCompile(`\{\w+\}`)
)

func TestEveryTextHasItsChinese(t *testing.T) {
	placeholders := func(text string) []string { return slices.Sorted(slices.Values(placeholder.FindAllString(text, -1))) }
	for _, folder := range []string{"web/console", "web/wheel"} {
		used, known := map[string]bool{}, map[string]bool{}
		for name, source := range scripts(t, folder) {
			if strings.HasPrefix(name, folder+"/zh") {
				for _, entry := range translation.FindAllStringSubmatch(source, -1) {
					assert.False(t, known[entry[1]], "%q is translated twice", entry[1])
					assert.Equal(t, placeholders(entry[1]), placeholders(entry[2]), entry[1])
					known[entry[1]] = true
				}
				continue
			}
			for _, call := range translated.FindAllStringSubmatch(source, -1) {
				assert.NotEmpty(t, call[1], "%s: t takes only a literal, so that this test sees it", name)
				used[call[1]] = true
			}
		}
		require.NotEmpty(t, used)
		assert.ElementsMatch(t, slices.Collect(maps.Keys(used)), slices.Collect(maps.Keys(known)), folder)
	}
}

func TestOnlyThisEditionsAssetsAreKeptForGood(t *testing.T) {
	pages, err := New(nil)
	require.NoError(t, err)
	assert.Contains(t, string(pages.console.body), `src="assets/`+pages.edition+`console/main.js"`)
	for folder, kept := range map[string]bool{pages.edition: true, "~another/": false, "": false} {
		answer := httptest.NewRecorder()
		pages.Asset(answer, httptest.NewRequest(http.MethodGet, "/", nil), folder+"console/main.js")
		assert.Equal(t, http.StatusOK, answer.Code)
		assert.Equal(t, kept, strings.Contains(answer.Header().Get("Cache-Control"), "immutable"), folder)
	}
}

// The element runs under the shop's content security policy, not ours.
func TestNoScriptParsesTextAsHTML(t *testing.T) {
	sinks := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|createContextualFragment|srcdoc|\beval\(|new Function`)
	for name, source := range scripts(t, "web") {
		assert.Empty(t, sinks.FindAllString(source, -1), name)
	}
}
