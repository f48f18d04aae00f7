// Package access finds out which authors lack write access, and sets the outsider flag on their comments,
// reviews and events. It keeps no state.
package access

import (
	"context"
	"slices"
	"strings"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// Outsiders says, by login, whether an author lacks write access. The flag of an author who is not listed is
// left as it is.
type Outsiders map[string]bool

// Guess returns what the forge reported about the authors along with their comments and reviews. A review's
// report is the more reliable, and wins. Bots are left out, since their access cannot be looked up.
func Guess(comments []forge.Comment, reviews []forge.Review) Outsiders {
	guess := Outsiders{}
	for _, c := range comments {
		guess[c.Author] = c.Outsider
	}

	for _, r := range reviews {
		guess[r.Author] = r.Outsider
	}

	for _, c := range comments {
		if c.Bot {
			delete(guess, c.Author)
		}
	}

	for _, r := range reviews {
		if strings.HasSuffix(r.Author, "[bot]") {
			delete(guess, r.Author)
		}
	}
	return guess
}

// Check looks up the access of the given logins, if o has a guess for them. Even with an error, it returns
// the best answer that it has.
func (o Outsiders) Check(
	ctx context.Context, client *forge.Client, repo forge.Repo, logins []string,
) (Outsiders, error) {
	var authors []forge.Comment
	for _, login := range slices.Compact(slices.Sorted(slices.Values(logins))) {
		if outsider, guessed := o[login]; guessed {
			authors = append(authors, forge.Comment{Author: login, Outsider: outsider})
		}
	}

	flagger, ok := client.Bus.(forge.OutsiderFlagger)
	if !ok || len(authors) == 0 {
		return nil, nil
	}

	err := flagger.FlagOutsiders(ctx, repo, authors)
	checked := Outsiders{}
	for _, author := range authors {
		checked[author.Author] = author.Outsider
	}
	return checked, err
}

// Flag sets Outsider on comments and reviews, in place.
func (o Outsiders) Flag(comments []forge.Comment, reviews []forge.Review) {
	for i, c := range comments {
		comments[i].Outsider = o.lacksAccess(c.Author, c.Outsider)
	}
	for i, r := range reviews {
		reviews[i].Outsider = o.lacksAccess(r.Author, r.Outsider)
	}
}

// FlagEvent returns an event with the flag set or cleared, on itself and on each thread that it lists.
func (o Outsiders) FlagEvent(e event.Event) event.Event {
	e.Details.Threads = slices.Clone(e.Details.Threads)
	for i, thread := range e.Details.Threads {
		e.Details.Threads[i].Outsider = o.lacksAccess(thread.Author, thread.Outsider)
	}

	authors, wasFlagged := announcedAuthors(e), e.Has(event.FlagOutsider)
	if slices.ContainsFunc(authors, func(login string) bool { return o.lacksAccess(login, wasFlagged) }) {
		return e.With(event.FlagOutsider)
	}
	if wasFlagged && len(authors) > 0 {
		e.Flags = slices.DeleteFunc(slices.Clone(e.Flags), func(flag event.Flag) bool {
			return flag == event.FlagOutsider
		})
	}
	return e
}

func (o Outsiders) lacksAccess(login string, otherwise bool) bool {
	if outsider, known := o[login]; known {
		return outsider
	}
	return otherwise
}

// Authors lists the logins that FlagEvent needs to know about.
func Authors(e event.Event) []string {
	authors := slices.Clone(announcedAuthors(e))
	for _, thread := range e.Details.Threads {
		if thread.Author != "" {
			authors = append(authors, thread.Author)
		}
	}
	return authors
}

// announcedAuthors returns the authors of the comment or reviews that an event announces.
func announcedAuthors(e event.Event) []string {
	switch e.Type {
	case event.NewComment:
		return []string{e.Author}
	case event.Threads, event.ChangesRequested, event.Approved:
		return e.Details.Reviewers
	}
	return nil
}
