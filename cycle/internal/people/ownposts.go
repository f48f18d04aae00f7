package people

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/schedule"
	"gh-monitor/cycle/watch"
)

// maxOwnPosts limits the receipts kept for one repository. A receipt is kept after its post is first read,
// since every later read of the thread must classify the post the same way.
const maxOwnPosts = 1000

// OwnPosts identifies the comments that this machine's agents have posted in a repository with other tools,
// such as gh. The agents share one list, because such a comment may address any of them.
type OwnPosts []ownPost

// ownPost is a receipt whose times are on the forge's clock.
type ownPost struct {
	watch.Receipt
	// Item is zero if the receipt does not say where the post went.
	Item int `json:"item,omitempty"`
}

func ownPostsPath(a *agent.Agent) string {
	return filepath.Join(a.StateDir, a.Identity.Repository.Dir, ".own-posts.json")
}

// LoadOwnPosts returns the posts in the agent's repository. There are none until someone is opted in.
func LoadOwnPosts(a *agent.Agent) OwnPosts {
	if len(a.Profile.People) == 0 {
		return nil
	}
	return disk.LoadJSON[OwnPosts](ownPostsPath(a))
}

// RecordOwnPosts stores the receipts that may be for a comment in the agent's repository, and returns them.
// It writes nothing while nobody is opted in.
func RecordOwnPosts(ctx context.Context, a *agent.Agent, receipts []watch.Receipt) (added OwnPosts, err error) {
	if len(a.Profile.People) == 0 {
		return nil, nil
	}

	toForge := schedule.Load(a).ClockOffset
	for _, r := range receipts {
		r.Repo.Host = a.Repo().Host
		elsewhere := r.Repo.Name != "" && !strings.EqualFold(a.CurrentName(r.Repo).Path(), a.Repo().Path())
		if !elsewhere && r.Verdict == "" {
			r.From, r.To = r.From.Add(toForge), r.To.Add(toForge)
			added = append(added, ownPost{Receipt: r, Item: r.Number})
		}
	}

	if len(added) == 0 {
		return nil, nil
	}

	return added, disk.UpdateJSON(ctx, ownPostsPath(a), disk.Volatile, func(posts *OwnPosts) error {
		all := append(*posts, added...)
		*posts = all[max(0, len(all)-maxOwnPosts):]
		return nil
	})
}

// Include reports whether an agent wrote the comment.
func (posts OwnPosts) Include(c forge.Comment) bool {
	if len(posts) == 0 {
		return false
	}
	words := watch.DigestWords(c.Body)
	return slices.ContainsFunc(posts, func(post ownPost) bool {
		return (post.Item == 0 || post.Item == c.Number) && post.ShowsPosting(c, words)
	})
}
