package bbext_test

import (
	"net/http"
	"testing"
	"time"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

func (f *fixture) quota() forge.Quota {
	q, _ := f.client.Account.Quota(forge.SourcePulls)
	return q
}

func TestBudgetIsSharedAndChargesEveryHop(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{NoMergeChecks: true})
	f.snapshot()
	assertEqual(t, "remaining", f.quota().Remaining, 1000-f.Requests())
	for f.Requests() < 1000 {
		f.client = f.Client(owner, f.env)
		must(t, f.resolve())
	}
	err := f.resolve()
	assertError(t, err, forge.RateLimited)
	assertEqual(t, "retry", forge.RetryAt(err), epoch.Add(time.Hour))
	assertEqual(t, "requests", f.Requests(), 1000)

	_, err = f.Client(writer, f.env).Account.Resolve(t.Context(), f.Repo())
	must(t, err)
	f.clock.Advance(time.Hour)
	_, known := f.client.Account.Quota(forge.SourceRuns)
	assertEqual(t, "known after the reset", known, false)
	must(t, f.resolve())
}

func TestStatedWaitHoldsEveryProcess(t *testing.T) {
	withAndWithoutQuirks(t, "QuotaHeaders", func(t *testing.T, f *fixture) {
		f.Fail(bbtest.Fault{Status: 429, Times: 1, RetryAfter: 7 * time.Minute})
		until := epoch.Add(7 * time.Minute)
		assertEqual(t, "retry", forge.RetryAt(f.resolve()), until)
		f.client = f.Client(owner, f.env)
		assertEqual(t, "retry in another process", forge.RetryAt(f.resolve()), until)
		assertEqual(t, "requests", f.Requests(), 1)
		assertEqual(t, "quota", f.quota(), forge.Quota{Name: "bitbucket", Limit: 1000, Reset: until})
		f.clock.Advance(7 * time.Minute)
		must(t, f.resolve())
	})
}

func TestWaitAsADateIgnoresClockSkew(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	fast := forgetest.NewClock(epoch.Add(10 * time.Minute))
	f.client = f.Client(owner, forgetest.NewEnv(fast))
	f.Fail(bbtest.Fault{Status: 429, Header: http.Header{"Retry-After": {epoch.Add(3 * time.Minute).Format(http.TimeFormat)}}})
	assertEqual(t, "retry", forge.RetryAt(f.resolve()), fast.Now().Add(3*time.Minute))
}

func TestBare429BacksOff(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	for range 2 {
		f.Fail(bbtest.Fault{Status: 429, Times: 3})
		for _, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
			assertEqual(t, "wait", forge.RetryAt(f.resolve()).Sub(f.clock.Now()), wait)
			f.clock.Advance(wait)
		}
		must(t, f.resolve())
	}
}

func TestNearLimitWarningLowersTheQuota(t *testing.T) {
	f := newFixture(t, bbtest.Quirks{})
	f.Fail(bbtest.Fault{Times: 1, Body: `{"uuid":"{r}","full_name":"acme/widgets"}`, Header: http.Header{"X-Ratelimit-Nearlimit": {"true"}}})
	must(t, f.resolve())
	assertEqual(t, "remaining", f.quota().Remaining, 199)
	f.clock.Advance(5 * time.Minute)
	assertEqual(t, "remaining later", f.quota().Remaining, 999)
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
		"every switch":      {quirks: allQuirks(), running: true, most: 673},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.quirks)
			can := f.client.Can
			numbers := f.openPulls(can.MaxPulls)
			f.StartPipeline(bbtest.Pipeline{})
			for at := time.Duration(0); at < time.Hour; at += can.RunEvery {
				if at%can.PullEvery == 0 {
					for _, result := range f.read(numbers...) {
						must(t, result.Err)
					}
				}
				for range can.MaxRuns {
					if c.running || at%can.IdleRunEvery == 0 {
						f.numbers("pipelines", "main", 0)
					}
				}
				f.clock.Advance(can.RunEvery)
			}
			if f.Requests() > c.most {
				t.Errorf("%d requests, want %d at most", f.Requests(), c.most)
			}
		})
	}
}
