package teaext_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext"
	"gh-monitor/teaext/teatest"
)

func TestForeignRepliesAreNeverAnEmptyFeed(t *testing.T) {
	w, c := newRepoThroughTea(t)
	for _, fault := range []teatest.Fault{
		{Body: teatest.HTMLPage},
		{Status: http.StatusOK},
		{Body: `[{"id":1},`},
		{Body: `{"ok":true}`},
		{Status: http.StatusNotFound, Body: teatest.HTMLPage},
		{Status: http.StatusNotFound, Body: "404 page not found\n"},
		{Status: http.StatusNotFound, Body: `{"message":"no route matched"}`},
		{Status: http.StatusForbidden, Body: teatest.HTMLPage},
		{Status: http.StatusBadGateway},
	} {
		lift := w.Inject(fault)
		_, err := c.Bus.Comments(t.Context(), w.Repo(), forge.Cursor{})
		assertError(t, err, forge.Unavailable, "try again")
		_, err = c.Bus.Exists(t.Context(), w.Repo(), "", "README.md")
		assertError(t, err, forge.Unavailable, "try again")
		lift()
	}
}

func TestRateLimitHoldsForTheNextProcess(t *testing.T) {
	w, _ := newRepoThroughTea(t)
	clock := forgetest.NewClock(epoch)
	env := forgetest.NewEnv(clock)
	w.Inject(teatest.Fault{Times: 1, Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"90"}}})
	for range 2 {
		_, err := w.Client(writer, env).Account.Resolve(t.Context(), w.Repo())
		assertError(t, err, forge.RateLimited, "try again after")
		assertEqual(t, "retry", forge.RetryAt(err), epoch.Add(90*time.Second))
	}
	assertEqual(t, "requests", w.Requests(), 1)
	clock.Advance(90 * time.Second)
	must(w.Client(writer, env).Account.Resolve(t.Context(), w.Repo()))(t)
}

func TestSilentServer(t *testing.T) {
	w, _ := newRepoThroughTea(t)
	env := newEnv()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.Inject(teatest.Fault{Hang: true, Before: cancel})
	if _, err := w.Client(writer, env).Account.Resolve(ctx, w.Repo()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
	opts := w.Options()
	opts.Timeout = 200 * time.Millisecond
	_, err := teaext.New(w.Login(writer), env, opts).Account.Resolve(t.Context(), w.Repo())
	assertError(t, err, forge.Unavailable, "timed out after 200ms")
}

func TestSlowReadIsDatedFromItsStart(t *testing.T) {
	s := newStub(t)
	clock := forgetest.NewClock(epoch.Add(10 * time.Minute))
	s.env.Clock = clock
	s.HandleFunc(stubRoot+"/issues/comments", func(w http.ResponseWriter, _ *http.Request) {
		clock.Advance(20 * time.Second)
		w.Header().Set("Date", epoch.Add(20*time.Second).Format(http.TimeFormat))
		_, _ = w.Write([]byte("[]"))
	})
	assertEqual(t, "now", must(s.client().Bus.Comments(t.Context(), stubRepo, forge.Cursor{}))(t).Now, epoch)
}

func TestClientOutlivesARestart(t *testing.T) {
	t.Parallel()
	server := teatest.Start(t)
	w := server.NewRepo(t)
	c := w.Client(writer, newEnv())
	number := w.OpenIssue(writer, "question")
	must(c.Threads.Post(t.Context(), w.Repo(), forge.Draft{Number: number, Body: "前"}))(t)
	noError(t, server.Restart())
	must(c.Threads.Post(t.Context(), w.Repo(), forge.Draft{Number: number, Body: "後"}))(t)
	assertEqual(t, "thread", w.Bodies(number), []string{"前", "後"})
}

func TestTimeOutsAreRecognised(t *testing.T) {
	w, c := newRepoThroughTea(t)
	env := newEnv()
	number := w.OpenIssue(writer, "question")
	must(w.Client(writer, env).Account.Login(t.Context()))(t) // asks tea for its help while there is time
	w.Inject(teatest.Fault{Method: http.MethodPost, Hang: true})
	w.Inject(teatest.Fault{Path: "/issues/", Hang: true})

	calls := map[string]func(context.Context, *forge.Client) error{
		"through tea": func(ctx context.Context, c *forge.Client) error {
			_, err := c.Threads.Item(ctx, w.Repo(), number)
			return err
		},
		"direct": func(ctx context.Context, c *forge.Client) error {
			_, err := c.Threads.Post(ctx, w.Repo(), forge.Draft{Number: number, Body: "語"})
			return err
		},
	}
	impatient := w.Options()
	impatient.Timeout = 700 * time.Millisecond
	for route, call := range calls {
		err := call(t.Context(), teaext.New(w.Login(writer), env, impatient))
		assertEqual(t, route+", the request's time-out", forge.TimedOut(err), true)

		ctx, cancel := context.WithTimeoutCause(t.Context(), impatient.Timeout, errors.New("the hook's time is up"))
		err = call(ctx, w.Client(writer, env))
		cancel()
		assertEqual(t, route+", the caller's deadline", forge.TimedOut(err), true)
	}

	ctx, cancel := context.WithTimeoutCause(t.Context(), 0, errors.New("the hook's time is up"))
	defer cancel()
	assertEqual(t, "while asking tea for its help", forge.TimedOut(calls["through tea"](ctx, c)), true)

	ctx, cancel = context.WithCancel(t.Context())
	cancel()
	assertEqual(t, "a cancellation", forge.TimedOut(calls["through tea"](ctx, c)), false)
}
