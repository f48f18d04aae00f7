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

// apart is long enough that serve does not take two deliveries for one burst.
const apart = 5 * time.Second

func webhookToWake(b *bench) {
	w := teatest.Start(b).NewRepo(b)
	pulls := openPulls(w, 20)
	// With this interval only a delivery brings a read.
	u := newUser(b, w, "--interval", "1h").outwait()
	woken := filepath.Join(u.Home, "woken")
	u.Run("config", "set", "wake_command", "cat >>"+ref.Shell(woken))
	u.Run("config", "set", "max_wakes", "1000")

	arrivals := make(chan time.Time, 1)
	forward := httputil.NewSingleHostReverseProxy(startServe(b, u))
	door := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		select {
		case arrivals <- time.Now():
		default:
		}
		forward.ServeHTTP(rw, r)
	}))
	b.Cleanup(door.Close)
	u.Run("webhook", "add", "--url", door.URL, "--login", string(peerLogin))

	var times []time.Duration
	for i := range b.slowRuns() {
		if time.Sleep(apart); len(arrivals) > 0 {
			<-arrivals
		}
		comment := w.Comment(peerLogin, pulls[i%len(pulls)], message(agentID, "request", i))
		for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
			if events, _ := os.ReadFile(woken); strings.Contains(string(events), comment.URL) && len(arrivals) > 0 {
				break
			} else if time.Since(began) > time.Minute {
				b.Fatalf("no wake came for %s", comment.URL)
			}
		}
		times = append(times, time.Since(<-arrivals))
	}
	b.judge("Arrival to wake command", "under 1 s", median(times) < time.Second, "%s; slowest %s", ms(median(times)), ms(slices.Max(times)))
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
	listening, said := regexp.MustCompile(`http://127\.0\.0\.1:\d+`), ""
	for lines := bufio.NewScanner(log); !listening.MatchString(said); said += lines.Text() + "\n" {
		if !lines.Scan() {
			b.Fatalf("serve ended: %s", said)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	address, err := url.Parse(listening.FindString(said))
	b.must(err)
	return address
}
