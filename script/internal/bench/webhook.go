package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/ref"
	"gh-monitor/teaext/teatest"
)

// commentGap is long enough that serve does not take two deliveries for one burst.
const commentGap = 5 * time.Second

// webhookToWake times how long serve takes from the arrival of a real Gitea's delivery to the wake command.
func webhookToWake(b *bench) {
	w := teatest.Start(b).NewRepo(b)
	pulls := openPulls(w, 20)
	// With this interval only a delivery brings a read.
	u := newUser(b, w, "--interval", "1h").caughtUpInRealTime()
	wakeLog := filepath.Join(u.Home, "woken")
	u.Run("config", "set", "wake_command", "cat >>"+ref.Shell(wakeLog))
	u.Run("config", "set", "max_wakes", "1000")

	relayURL, arrivals := startRelay(b, startServe(b, u))
	u.Run("webhook", "add", "--url", relayURL, "--login", string(peerLogin))

	var times []time.Duration
	for i := range b.slowRuns() {
		time.Sleep(commentGap)
		if len(arrivals) > 0 {
			<-arrivals // an earlier delivery's
		}

		comment := w.Comment(peerLogin, pulls[i%len(pulls)], message(agentID, "request", i))
		woken := func() bool {
			events, _ := os.ReadFile(wakeLog) // it is missing until the first wake
			return strings.Contains(string(events), comment.URL) && len(arrivals) > 0
		}
		deadline := time.Now().Add(time.Minute)
		for !woken() {
			if time.Now().After(deadline) {
				b.Fatalf("no wake came for %s", comment.URL)
			}
			time.Sleep(2 * time.Millisecond)
		}
		times = append(times, time.Since(<-arrivals))
	}
	b.check("Arrival to wake command", "under 1 s", median(times) < time.Second,
		"%s; slowest %s", ms(median(times)), ms(slices.Max(times)))
}

// startRelay passes deliveries on to a target. It returns its own URL, and a channel
// that holds the time of the first delivery since the channel was last read.
func startRelay(b *bench, target *url.URL) (string, <-chan time.Time) {
	arrivals := make(chan time.Time, 1)
	proxy := httputil.NewSingleHostReverseProxy(target)
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case arrivals <- time.Now():
		default:
		}
		proxy.ServeHTTP(w, r)
	}))
	b.Cleanup(relay.Close)
	return relay.URL, arrivals
}

// startServe runs serve until the row ends, and returns where it listens.
func startServe(b *bench, u user) *url.URL {
	cmd := u.Command("serve", "--listen", "127.0.0.1:0")
	log, err := cmd.StderrPipe()
	b.must(err)
	b.must(cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})

	listening := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	lines := bufio.NewScanner(log)
	printed := ""
	for !listening.MatchString(printed) {
		if !lines.Scan() {
			b.Fatalf("serve ended: %s", printed)
		}
		printed += lines.Text() + "\n"
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	address, err := url.Parse(listening.FindString(printed))
	b.must(err)
	return address
}
