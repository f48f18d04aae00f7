package bbext_test

import (
	"net/http"
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func (r *rig) quota() forge.Quota {
	q, _ := r.client.Account.Quota(forge.SourcePulls)
	return q
}

func TestBudgetIsSharedAndChargesEveryHop(t *testing.T) {
	r := newRig(t, bbtest.Quirks{NoMergeChecks: true})
	r.snapshot()
	same(t, "remaining", r.quota().Remaining, 1000-r.Requests())
	for r.Requests() < 1000 {
		r.client = r.Client(owner, r.env)
		must(t, r.resolve())
	}
	err := r.resolve()
	fails(t, err, forge.RateLimited)
	same(t, "retry", forge.RetryAt(err), epoch.Add(time.Hour))
	same(t, "requests", r.Requests(), 1000)

	_, err = r.Client(writer, r.env).Account.Resolve(t.Context(), r.Repo())
	must(t, err)
	r.clock.Advance(time.Hour)
	_, known := r.client.Account.Quota(forge.SourceRuns)
	same(t, "known after the reset", known, false)
	must(t, r.resolve())
}

func TestStatedWaitHoldsEveryProcess(t *testing.T) {
	eitherWay(t, "QuotaHeaders", func(t *testing.T, r *rig) {
		r.Fail(bbtest.Fault{Status: 429, Times: 1, RetryAfter: 7 * time.Minute})
		until := epoch.Add(7 * time.Minute)
		same(t, "retry", forge.RetryAt(r.resolve()), until)
		r.client = r.Client(owner, r.env)
		same(t, "retry in another process", forge.RetryAt(r.resolve()), until)
		same(t, "requests", r.Requests(), 1)
		same(t, "quota", r.quota(), forge.Quota{Name: "bitbucket", Limit: 1000, Reset: until})
		r.clock.Advance(7 * time.Minute)
		must(t, r.resolve())
	})
}

func TestWaitAsADateIgnoresClockSkew(t *testing.T) {
	r := newRig(t, bbtest.Quirks{})
	fast := forgetest.NewClock(epoch.Add(10 * time.Minute))
	r.client = r.Client(owner, forgetest.NewEnv(fast))
	r.Fail(bbtest.Fault{Status: 429, Header: http.Header{"Retry-After": {epoch.Add(3 * time.Minute).Format(http.TimeFormat)}}})
	same(t, "retry", forge.RetryAt(r.resolve()), fast.Now().Add(3*time.Minute))
}

func TestBare429BacksOff(t *testing.T) {
	r := newRig(t, bbtest.Quirks{})
	for range 2 {
		r.Fail(bbtest.Fault{Status: 429, Times: 3})
		for _, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
			same(t, "wait", forge.RetryAt(r.resolve()).Sub(r.clock.Now()), wait)
			r.clock.Advance(wait)
		}
		must(t, r.resolve())
	}
}

func TestNearLimitWarningLowersTheQuota(t *testing.T) {
	r := newRig(t, bbtest.Quirks{})
	r.Fail(bbtest.Fault{Times: 1, Body: `{"uuid":"{r}","full_name":"acme/widgets"}`, Header: http.Header{"X-Ratelimit-Nearlimit": {"true"}}})
	must(t, r.resolve())
	same(t, "remaining", r.quota().Remaining, 199)
	r.clock.Advance(5 * time.Minute)
	same(t, "remaining later", r.quota().Remaining, 999)
}

// An hour at the caps and the shortest gaps. The engine stops polling at 800.
// Parallel reads may each find a route missing, so those cases allow a few more.
func TestAnHourAtTheCaps(t *testing.T) {
	for name, c := range map[string]struct {
		quirks  bbtest.Quirks
		running bool
		most    int
	}{
		"pipelines idle":    {most: 432},
		"pipelines running": {running: true, most: 672},
		"pulls read singly": {quirks: bbtest.Quirks{NoListParticipants: true}, running: true, most: 781},
		"no merge checks":   {quirks: bbtest.Quirks{NoMergeChecks: true}, running: true, most: 796},
		"every switch":      {quirks: contrary(), running: true, most: 673},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.quirks)
			can := r.client.Can
			numbers := r.openPulls(can.MaxPulls)
			r.StartPipeline(bbtest.Pipeline{})
			for at := time.Duration(0); at < time.Hour; at += can.RunEvery {
				if at%can.PullEvery == 0 {
					for _, result := range r.read(numbers...) {
						must(t, result.Err)
					}
				}
				for range can.MaxRuns {
					if c.running || at%can.IdleRunEvery == 0 {
						r.numbers("pipelines", "main", 0)
					}
				}
				r.clock.Advance(can.RunEvery)
			}
			if r.Requests() > c.most {
				t.Errorf("%d requests, want %d at most", r.Requests(), c.most)
			}
		})
	}
}
