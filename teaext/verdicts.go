package teaext

import (
	"cmp"
	"maps"
	"slices"

	"gh-monitor/cycle/forge"
)

// latestVerdicts returns each reviewer's latest approval or change request, unless that was dismissed.
func latestVerdicts(reviews []review) []review {
	latest := map[int64]review{}
	for _, r := range reviews {
		isVerdict := r.State == reviewApproved || r.State == reviewChangesRequested
		if isVerdict && r.ID > latest[r.User.ID].ID {
			latest[r.User.ID] = r
		}
	}
	all := slices.SortedFunc(maps.Values(latest), func(a, b review) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(all, func(r review) bool { return r.Dismissed })
}

// toVerdicts converts the reviewers' latest verdicts. staleIsVoid says that the base does not count
// stale approvals.
func toVerdicts(reviews []review, staleIsVoid bool) []forge.Review {
	return forge.MapSlice(latestVerdicts(reviews), func(r review) forge.Review {
		// Asking for another review moves the official mark to the request.
		official := slices.ContainsFunc(reviews, func(other review) bool {
			return other.User.ID == r.User.ID && other.Official
		})
		return forge.Review{
			ID:       formatID(r.ID),
			Author:   r.User.name(),
			Approved: r.State == reviewApproved,
			Outsider: !official,
			URL:      r.URL,
			Void:     staleIsVoid && r.staleApproval(),
		}
	})
}

// awaitedReviewers lists the logins, and the teams as OWNER/TEAM, that have been asked and
// have not answered. A pull request's own requested_reviewers also holds those who have.
func awaitedReviewers(repo forge.Repo, reviews []review) []string {
	var awaited []string
	for _, request := range reviews {
		if request.State != reviewRequested || request.Dismissed {
			continue
		}
		answered := slices.ContainsFunc(reviews, func(r review) bool {
			return r.published() && r.User.ID == request.User.ID && r.ID > request.ID
		})
		switch {
		case request.Team.Name != "":
			awaited = append(awaited, repo.Owner+"/"+request.Team.Name)
		case request.User.ID > 0 && !answered:
			awaited = append(awaited, request.User.name())
		}
	}
	slices.Sort(awaited)
	return slices.Compact(awaited)
}
