package ghtest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"gh-monitor/cycle/forge"
)

// receiver starts a server that receives webhooks, and returns its URL.
func receiver(t *testing.T, got chan<- httpResult) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); got != nil {
			got <- httpResult{header: r.Header, body: string(body)}
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestHooksDeliverSignedPayloads(t *testing.T) {
	f := newFixture(t)
	got := make(chan httpResult, 10)
	spec := `{"events":["issue_comment","check_run"],"config":{"url":"` + receiver(t, got) + `","secret":"hush","content_type":"json"}}`
	f.asUser(writer).expect(http.StatusNotFound, "POST ~/hooks", spec)
	hook := f.expect(http.StatusCreated, "POST ~/hooks", spec)
	equal(t, hook.field("config.secret"), "********")
	f.expect(http.StatusUnprocessableEntity, "POST ~/hooks", spec)
	f.Comment(writer, f.OpenPull(writer, "t", "topic"), "hello")
	f.SetCheck(1, "test", forge.CheckPassed)
	f.expect(http.StatusNoContent, "DELETE "+hook.field("url"), "")
	f.Comment(writer, 1, "unheard")

	close(got)
	var events []string
	for res := range got {
		mac := hmac.New(sha256.New, []byte("hush"))
		mac.Write([]byte(res.body))
		equal(t, res.header.Get("X-Hub-Signature-256"), "sha256="+hex.EncodeToString(mac.Sum(nil)))
		equal(t, res.field("repository.full_name"), "user1/r")
		events = append(events, res.header.Get("X-GitHub-Event")+":"+res.field("comment.body"))
	}
	equal(t, events, []string{"ping:", "issue_comment:hello", "check_run:"})
	equal(t, mapSlice(f.Server.Deliveries(), func(d Delivery) int { return d.Status }), []int{200, 200, 200})
}

// The rule is tested on its own, so that nothing is dialled even if it is wrong.
func TestOnlyLoopbackIsDialled(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:80":                 "127.0.0.1:80",
		"[::1]:80":                     "[::1]:80",
		"localhost:80":                 "127.0.0.1:80",
		"hooks.example.invalid:443":    "",
		"127.0.0.1.example.invalid:80": "",
		"192.0.2.1:80":                 "",
	} {
		got, err := loopbackAddress(address)
		equal(t, got, want)
		equal(t, errors.Is(err, ErrNotLoopback), want == "")
	}
}

func TestOtherHostsAreStrays(t *testing.T) {
	f := newFixture(t)
	f.expect(http.StatusBadGateway, "GET http://elsewhere.invalid/user", "")
	equal(t, f.Server.Strays(), []string{"elsewhere.invalid"})
	equal(t, f.Requests(), 0)
}
