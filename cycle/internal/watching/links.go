package watching

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

const (
	// branchLink is the key of the link that follows the agent's checkout.
	branchLink = "branch"
	// searchWithoutFeed is how often to look for a branch's pull request if no feed would show that one was
	// opened. searchWithFeed is how often if a feed should.
	searchWithoutFeed = 5 * time.Minute
	searchWithFeed    = time.Hour
)

// Link records the agent's role on a pull request, which must be open.
func Link(ctx context.Context, a *agent.Agent, subject ref.Ref, role watch.Role) error {
	if err := a.CheckActive(a.View()); err != nil {
		return err
	}
	if err := FollowRename(ctx, a); err != nil {
		return err
	}

	subject.Repo = a.CurrentName(subject.Repo)
	key := store.SubjectKey(subject)
	state, err := fetchState(ctx, a, subject)
	if err != nil {
		return fmt.Errorf("cannot link %s: %w", subject, err)
	}
	if state != forge.PullOpen {
		return fmt.Errorf("%s is %s, so it will get no more feedback; link an open pull request", subject, state)
	}

	counted := role != watch.Reviewing
	var finished string
	if others := otherLinks(a.View(), key); counted && len(others) >= watch.MaxLinks {
		finished = findFinished(ctx, a, others)
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		tx.Links.Delete(finished)
		if counted && len(otherLinks(tx.View, key)) >= watch.MaxLinks {
			return fmt.Errorf("%s has %d linked pull requests, which is the limit; drop one with `gh monitor unwatch`",
				a.ID, watch.MaxLinks)
		}
		if tx.Links.At(key).Role != role {
			tx.Links.Put(key, watch.Link{Repo: subject.Repo, Number: subject.Number, Role: role, Made: tx.Now})
		}
		return nil
	})
}

// fetchState reads whether a pull request is open, closed or merged.
func fetchState(ctx context.Context, a *agent.Agent, subject ref.Ref) (forge.PullState, error) {
	client, err := a.Client(subject.Repo.Host)
	if err != nil {
		return "", err
	}
	result := client.Pulls.Snapshots(ctx, []forge.PullQuery{{Repo: subject.Repo, Number: subject.Number}})[0]
	return result.Pull.State, explainMissingPull(ctx, client, subject, result.Err)
}

// otherLinks returns the links that count against the limit, except the one with the given key.
func otherLinks(v *store.View, except string) (links []watch.Link) {
	for key, link := range v.Links.All() {
		if key != except && key != branchLink && link.Role != watch.Reviewing {
			links = append(links, link)
		}
	}
	return links
}

// findFinished returns the key of a link whose pull request is no longer open, or "". With feedback off,
// nothing else would notice that.
func findFinished(ctx context.Context, a *agent.Agent, links []watch.Link) string {
	i := slices.IndexFunc(links, func(link watch.Link) bool {
		state, err := fetchState(ctx, a, link.Subject())
		return err == nil && state != forge.PullOpen || forge.Is(err, forge.NotFound)
	})
	if i < 0 {
		return ""
	}
	return store.SubjectKey(links[i].Subject())
}

// HeldLinks returns the agent's strongest link to each pull request that it holds. It holds none that it reviews.
func HeldLinks(v *store.View) map[string]watch.Link {
	links := map[string]watch.Link{}
	for _, link := range v.Links.All() {
		key := store.SubjectKey(link.Subject())
		if v.Links.At(key).Role == watch.Reviewing {
			continue
		}
		if old, ok := links[key]; !ok || link.Compare(old) > 0 {
			links[key] = link
		}
	}
	return links
}

// stopFeedback removes the link to a pull request. If the checkout is on its
// branch, a reviewing link keeps feedback from starting again.
func stopFeedback(tx *store.Tx, subject ref.Ref) {
	key := store.SubjectKey(subject)
	tx.Links.Delete(key)
	if store.SubjectKey(tx.Links.At(branchLink).Subject()) == key {
		tx.Links.Put(key, watch.Link{Repo: subject.Repo, Number: subject.Number, Role: watch.Reviewing, Made: tx.Now})
	}
}

// unlink removes every link to a pull request that is over.
func unlink(tx *store.Tx, key string) {
	tx.Links.DeleteFunc(func(_ string, link watch.Link) bool { return store.SubjectKey(link.Subject()) == key })
}

// RememberCheckout records in the log the checkout that setup assigned to the agent. The settings do not have
// it, so serve could not otherwise follow the same branch.
func RememberCheckout(ctx context.Context, a *agent.Agent) error {
	enlisted := a.Identity.Enlisted
	if !a.Profile.Feedback || a.Identity.Checkout() == "" || enlisted == a.View().Agent.SetupCheckout {
		return nil
	}
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		tx.Agent.SetupCheckout = enlisted
		return nil
	})
}

// BranchSearches caches the pull requests of branches during one pass, for the agents of one login and
// repository.
type BranchSearches map[string]cachedResponse[int]

// FollowBranch links the pull request of the branch that the agent's checkout is
// on. pullsChanged says that one may just have been opened.
func FollowBranch(ctx context.Context, p *schedule.Poll, pullsChanged bool, searches BranchSearches) error {
	a, sched := p.Agent, p.Schedule
	searched := sched.BranchWithoutPull
	sched.BranchWithoutPull = ""
	if !a.Profile.Feedback {
		return nil
	}

	var owner, branch string
	if checkout := a.Checkout(); checkout != "" {
		owner, branch = a.Branch(ctx, checkout)
	}

	name := qualifiedBranch(a.Repo(), owner, branch)
	link, linked := a.View().Links.Get(branchLink)
	if linked && link.Branch == name || ctx.Err() != nil {
		return nil //nolint:nilerr // git was cut short, which says nothing about the branch
	}
	if linked {
		if err := setBranchLink(ctx, a, 0, ""); err != nil {
			return err
		}
	}

	wait := sched.NextSearch.Sub(a.Now())
	searchedLately := searched == name && !pullsChanged && wait > 0 && wait <= searchWithFeed
	if branch == "" || searchedLately {
		sched.BranchWithoutPull = name
		return nil
	}
	return searchBranch(ctx, p, owner, branch, pullsChanged, searches)
}

// searchBranch asks the forge for a branch's pull request and links it. If there is none, it schedules the
// next search.
func searchBranch(
	ctx context.Context, p *schedule.Poll, owner, branch string, pullsChanged bool, searches BranchSearches,
) error {
	a := p.Agent
	client, err := a.Client(a.Repo().Host)
	if err != nil {
		return err
	}

	name := qualifiedBranch(a.Repo(), owner, branch)
	if err := schedule.AllowanceFor(a, forge.SourcePulls, a.Repo()).CheckReserve(); err != nil {
		// Only the search is postponed. Failing the whole read would slow down messages and look like an
		// outage.
		p.Schedule.BranchWithoutPull = name
		p.Schedule.NextSearch = forge.RetryAt(err)
		p.Report(err)
		return nil
	}

	found, known := searches[owner+":"+branch]
	if !known {
		found.value, found.err = PullForBranch(ctx, client, a.Identity.Repository, owner, branch)
		searches[owner+":"+branch] = found
	}
	if found.err == nil {
		return setBranchLink(ctx, a, found.value, name)
	}
	if !forge.Is(found.err, forge.NotFound) {
		return found.err
	}

	wait := searchWithFeed
	if client.Bus == nil || !a.ReadsMessages() {
		wait = searchWithoutFeed
	} else if pullsChanged && client.Can.ReadLag > time.Second {
		wait = client.Can.ReadLag // the search may lag behind the feed
	}

	p.Schedule.BranchWithoutPull = name
	p.Schedule.NextSearch = a.Now().Add(wait)
	return nil
}

// setBranchLink links the checkout's branch to a pull request, or removes that link if number is zero.
func setBranchLink(ctx context.Context, a *agent.Agent, number int, branch string) error {
	return a.Log.Update(ctx, func(tx *store.Tx) error {
		if number == 0 {
			tx.Links.Delete(branchLink)
		} else {
			tx.Links.Put(branchLink, watch.Link{
				Repo:   a.Repo(),
				Number: number,
				Role:   watch.WorkingOn,
				Made:   tx.Now,
				Branch: branch,
			})
		}
		return nil
	})
}
