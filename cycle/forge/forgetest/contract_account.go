package forgetest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

func checkCapabilities(f *fixture) {
	if n := f.countRequests(func() { f.clientFor(Owner).Account.Quota(forge.SourcePulls) }); n != 0 {
		f.t.Errorf("building a client and asking for its quota made %d requests", n)
	}

	can := f.client.Can
	if can.Name == "" || can.Name != strings.ToLower(can.Name) || can.MaxBody <= 0 {
		f.t.Errorf("capabilities = %+v, want a lower-case name and a body limit", can)
	}

	hasBus := f.client.Bus != nil
	claimsBus := can.NoBus == ""
	worldHasBus := f.busWorld != nil
	if hasBus != claimsBus || hasBus != worldHasBus {
		f.t.Errorf("has a bus: %t; the world has: %t; NoBus = %q", hasBus, worldHasBus, can.NoBus)
	}
}

func checkLogin(f *fixture) {
	wantLogins := func() {
		for _, user := range []User{Writer, Reader} {
			login, err := f.world.Client(user, f.env).Account.Login(f.ctx)
			if err != nil || login != string(user) {
				f.t.Errorf("Login = %q, %v; want %s", login, err, user)
			}
		}
	}

	wantLogins()
	if n := f.countRequests(wantLogins); n != 0 {
		f.t.Errorf("remembered logins cost %d requests", n)
	}
}

func checkFindUser(f *fixture) {
	finder, ok := f.client.Account.(forge.UserFinder)
	if !ok {
		f.t.Skip("this adapter does not look up logins")
	}
	want := forge.User{Login: string(Reader), Person: true}
	if got, err := finder.FindUser(f.ctx, strings.ToUpper(string(Reader))); got != want || err != nil {
		f.t.Errorf("FindUser = %+v, %v; want %+v", got, err, want)
	}
	_, err := finder.FindUser(f.ctx, "nobody-at-all")
	f.wantError("looking up an unknown login", err, forge.NotFound)
}

func checkResolve(f *fixture) {
	info, err := f.client.Account.Resolve(f.ctx, f.repo)
	f.must(err)
	if info.Repo != f.repo || info.ID == "" {
		f.t.Errorf("Resolve = %+v, want %v with an id", info, f.repo)
	}
	f.wantRecent("RepoInfo.Now", info.Now)

	requests := f.countRequests(func() { _, err = f.client.Account.Resolve(f.ctx, f.repo) })
	if requests == 0 || err != nil {
		f.t.Errorf("a second Resolve did not ask the forge, or failed: %v", err)
	}

	_, err = f.client.Account.Resolve(f.ctx, f.missingRepo())
	f.wantError("an unknown repository", err, forge.NotFound)
}

func checkDiagnose(f *fixture) {
	findings := f.clientFor(Owner).Account.Diagnose(f.ctx, f.repo)
	isFailure := func(finding forge.Finding) bool { return finding.Fix != "" }
	if len(findings) == 0 || slices.ContainsFunc(findings, isFailure) {
		f.t.Errorf("the owner's diagnosis = %+v, want findings and no failure", findings)
	}
}

func checkCancelled(f *fixture) {
	ctx, cancel := context.WithCancel(f.ctx)
	cancel()
	if _, err := f.client.Account.Resolve(ctx, f.repo); !errors.Is(err, context.Canceled) {
		f.t.Errorf("Resolve after cancelling: %v, want context.Canceled", err)
	}
}
