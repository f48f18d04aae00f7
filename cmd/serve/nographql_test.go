package serve

import (
	"testing"
	"time"

	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

func TestMessagesAreServedWhileWatchesLackGraphQL(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arrange       func(*ghtest.Server)
		during, after string
	}{
		"spent": {
			func(s *ghtest.Server) { s.SetQuota(forgetest.Writer, ghtest.GraphQL, 5000, 0) },
			"", "pr.merged",
		},
		"refused": {
			func(s *ghtest.Server) { s.Set(func(all *ghtest.Switches) { all.NoGraphQL = true }) },
			"monitor.degraded", "pr.merged monitor.recovered",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			a := r.agent("builder")
			r.subscribe(a, r.pr)
			r.start()
			c.arrange(r.Server)
			r.runFor(10 * time.Minute)
			r.expectPending(a, c.during)

			r.postStatus("builder", "Hello.")
			r.runFor(3 * time.Minute)
			r.expectPending(a, "message.status")

			r.Merge(r.pr)
			r.Server.Set(func(all *ghtest.Switches) { all.NoGraphQL = false })
			r.runFor(time.Hour)
			r.expectPending(a, c.after)
		})
	}
}
