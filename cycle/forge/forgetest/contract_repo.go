package forgetest

import (
	"net/http"
	"net/http/httptest"
	"slices"

	"gh-monitor/cycle/forge"
)

func checkUnknownRuns(f *fixture) {
	for _, target := range []forge.RunTarget{{Run: missingNumber}, {Workflow: "no-such-workflow.yml"}} {
		batch, err := f.clientFor(Owner).Runs.Runs(f.ctx, f.repo, forge.RunQuery{RunTarget: target, After: -1})
		// A forge may refuse a kind of target that it does not have.
		if !forge.Is(err, forge.Refused) {
			f.wantError("an unknown run or workflow", err, forge.NotFound)
		}
		if len(batch.Rows) != 0 {
			f.t.Errorf("runs of %+v = %+v", target, batch.Rows)
		}
	}
}

func checkHooks(f *fixture) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	url := receiver.URL + "/hook"
	owner := f.clientFor(Owner).Hooks
	wantHooks := func(want ...forge.Hook) {
		f.t.Helper()
		if got, err := owner.Hooks(f.ctx, f.repo); err != nil || !slices.Equal(got, want) {
			f.t.Errorf("Hooks = %+v, %v; want %+v", got, err, want)
		}
	}

	_, err := f.clientFor(Reader).Hooks.AddHook(f.ctx, f.repo, url, "secret")
	f.wantError("adding a hook without admin rights", err, forge.Forbidden)
	wantHooks()

	hook, err := owner.AddHook(f.ctx, f.repo, url, "secret")
	f.must(err)
	if hook.ID == "" || hook.URL != url || !hook.Active {
		f.t.Errorf("AddHook = %+v", hook)
	}

	err = f.clientFor(Reader).Hooks.RemoveHook(f.ctx, f.repo, hook.ID)
	f.wantError("removing a hook without admin rights", err, forge.Forbidden)
	wantHooks(hook)

	f.must(owner.RemoveHook(f.ctx, f.repo, hook.ID))
	wantHooks()
}

// checkDeleted requires every kind of read to report a deleted repository as not found.
func checkDeleted(f *fixture) {
	number := f.world.OpenPull(Owner, "Doomed", "doomed")
	pull := f.snapshot(number)
	f.world.DeleteRepo()

	_, err := f.client.Account.Resolve(f.ctx, f.repo)
	f.wantError("Resolve", err, forge.NotFound)
	_, err = f.client.Threads.Item(f.ctx, f.repo, number)
	f.wantError("Item", err, forge.NotFound)

	queries := []forge.PullQuery{{Repo: f.repo, Number: number}, f.nextQuery(pull)}
	for _, result := range f.client.Pulls.Snapshots(f.ctx, queries) {
		f.wantError("Snapshots", result.Err, forge.NotFound)
	}

	if f.client.Bus != nil {
		_, err = f.client.Bus.Comments(f.ctx, f.repo, forge.Cursor{})
		f.wantError("Comments", err, forge.NotFound)
	}
}
