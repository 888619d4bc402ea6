package requests_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// FuzzCursor gives any cursor to every list in the API's description. Each must
// answer with a page or say that the request is invalid.
func FuzzCursor(f *testing.F) {
	running, err := server.Start(f.Context(), server.Config{Listen: "127.0.0.1:0", DataDir: f.TempDir(), AdminKey: []string{throwaway.AdminKey}, NoWorker: true})
	require.NoError(f, err)
	f.Cleanup(running.Stop)
	call := func(tb testing.TB, method, path, body string) (int, []byte) {
		request, err := http.NewRequest(method, running.URL+path, strings.NewReader(body))
		require.NoError(tb, err)
		request.Header.Set("Authorization", "Bearer "+throwaway.AdminKey)
		response, err := http.DefaultClient.Do(request)
		require.NoError(tb, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		require.NoError(tb, err)
		return response.StatusCode, answer
	}
	for _, step := range [][3]string{
		{http.MethodPut, "/v1/strategies/1", mugs}, {post, "/v1/strategies/1/assemble", ""},
		{post, "/v1/strategies/1/draws", `{"user_id":"ada","request_id":"r","count":5}`}, {post, "/v1/skus/S/receipts", `{"request_id":"r","quantity":1}`},
	} {
		status, answer := call(f, step[0], step[1], step[2])
		require.Less(f, status, 300, "%s", answer)
	}

	type parameter struct{ Name string }
	var api struct {
		Paths map[string]struct {
			Get struct{ Parameters []parameter }
		}
	}
	_, description := call(f, get, "/openapi.json", "")
	require.NoError(f, json.Unmarshal(description, &api))
	var lists []string
	for path, operations := range api.Paths {
		if slices.Contains(operations.Get.Parameters, parameter{"cursor"}) {
			lists = append(lists, strings.NewReplacer("{id}", "1", "{sku}", "S").Replace(path))
		}
	}
	require.Contains(f, lists, "/v1/strategies/1/feed")

	for _, seed := range []string{"", "0", "1", "-1", "+1", "9223372036854775807", "-9223372036854775808", "9223372036854775808", "Uw", "_w", "'\x00\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		for _, list := range lists {
			status, answer := call(t, get, list+"?limit=2&cursor="+url.QueryEscape(cursor[:min(len(cursor), 1000)]), "")
			require.Contains(t, []int{http.StatusOK, http.StatusUnprocessableEntity}, status, "%s: %s", list, answer)
		}
	})
}
