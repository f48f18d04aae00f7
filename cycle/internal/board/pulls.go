package board

import (
	"context"
	"slices"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/overview"
)

// Watch is a pull request that an agent of this machine follows. It may be in any repository.
type Watch struct {
	Agent  string
	Repo   forge.Repo
	Number int
	// Holds is set if the agent is responsible for the pull request, and is not just waiting for one event on
	// it.
	Holds bool
	// Connect returns the agent's client for Repo.
	Connect func() (*forge.Client, error)
}

// followedPull is a row of the board, with what is needed to read its state.
type followedPull struct {
	Pull
	repo    forge.Repo
	connect func() (*forge.Client, error)
}

// followed returns each pull request that was handed off or is watched, once. Its holder is the agent that a
// handoff names, or else the first agent that is responsible for it, or else the first that watches it.
func (r *reader) followed() (pulls []*followedPull) {
	for _, pull := range r.handedOff {
		pulls = append(pulls, &followedPull{Pull: pull, repo: r.source.Repo, connect: r.source.Connect})
	}

	holding := slices.DeleteFunc(slices.Clone(r.source.Watches), func(w Watch) bool { return !w.Holds })
	for _, w := range slices.Concat(holding, r.source.Watches) {
		i := slices.IndexFunc(pulls, func(p *followedPull) bool {
			return p.repo.Key() == w.Repo.Key() && p.Number == w.Number
		})
		if i < 0 {
			i = len(pulls)
			row := Pull{Item: Item{Repo: w.Repo.String(), Number: w.Number}, Holder: w.Agent}
			pulls = append(pulls, &followedPull{Pull: row, repo: w.Repo, connect: w.Connect})
		}
		if !slices.Contains(pulls[i].Followers, w.Agent) {
			pulls[i].Followers = append(pulls[i].Followers, w.Agent)
		}
	}
	return pulls
}

// readPulls adds the followed pull requests that are open, and those that cannot be read. If repoFailed is
// set, it does not try to read those in the board's own repository.
func (r *reader) readPulls(ctx context.Context, repoFailed bool) {
	byClient := map[*forge.Client][]*followedPull{}
	for _, pull := range r.followed() {
		connect := pull.connect
		if pull.repo.Key() == r.source.Repo.Key() {
			if repoFailed {
				r.addUnread(pull.Pull)
				continue
			}
			connect = r.source.Connect // one client reads them all in a few batches
		}
		client, err := connect()
		if err != nil {
			r.board.AddFailure(pull.Repo, err)
			r.addUnread(pull.Pull)
			continue
		}
		byClient[client] = append(byClient[client], pull)
	}

	for client, pulls := range byClient {
		queries := make([]forge.PullQuery, len(pulls))
		for i, pull := range pulls {
			queries[i] = forge.PullQuery{Repo: pull.repo, Number: pull.Number, StateOnly: true}
		}
		for i, result := range client.Pulls.Snapshots(ctx, queries) {
			r.addPull(pulls[i].Pull, result)
		}
	}
}

func (r *reader) addPull(row Pull, result forge.PullResult) {
	switch {
	case result.Err != nil:
		r.board.AddFailure(row.Repo, result.Err)
		r.addUnread(row)
	case result.Pull.State == forge.PullOpen:
		row.Title, row.URL = result.Pull.Title, result.Pull.URL
		row.Checks = overview.CountChecks(result.Pull)
		// The list is never nil here: in JSON, [] means no blockers and null means not read.
		row.Blockers = append([]overview.Blocker{}, overview.Blockers(result.Pull)...)
		r.board.Pulls = append(r.board.Pulls, row)
	}
}

func (r *reader) addUnread(row Pull) {
	row.Unread = true
	r.board.Pulls = append(r.board.Pulls, row)
}
