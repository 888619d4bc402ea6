package httpapi

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
)

func TestARouteThatDeclaresNothingIsGivenNothing(t *testing.T) {
	a := New(Config{Answered: func(string, int, string, time.Duration) {}})
	a.router.POST("/new", func(c *gin.Context) { c.Status(http.StatusNoContent) })
	status := func(target, body string) int {
		answer := httptest.NewRecorder()
		a.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, target, strings.NewReader(body)))
		return answer.Code
	}
	assert.Equal(t, http.StatusNoContent, status("/new", "{}"))
	assert.Equal(t, http.StatusUnprocessableEntity, status("/new?dry_run=true", ""))
	assert.Equal(t, http.StatusUnprocessableEntity, status("/new", `{"dry_run":true}`))
	assert.Equal(t, http.StatusRequestEntityTooLarge, status("/new", strings.Repeat(" ", maxBodyBytes+1)))
}
