package forgetest

import (
	"slices"

	"gh-monitor/cycle/forge"
)

func (f *fixture) verify(comments ...forge.Comment) map[string]forge.Authorship {
	f.t.Helper()
	verified, err := f.client.Bus.Verify(f.ctx, f.repo, comments)
	f.must(err)
	return verified
}

// checkVerify requires Verify to return each comment's text, and to show an edit by someone else even if the author
// edited it last.
func checkVerify(f *fixture) {
	pull := f.busWorld.OpenPull(Owner, "Verify", "verify")
	plain := f.busWorld.Comment(Writer, pull, "plain")
	inline := f.busWorld.InlineComment(Reviewer, pull, "inline")
	rewritten := f.busWorld.Comment(Writer, pull, "original")
	f.busWorld.Edit(Owner, rewritten, "rewritten")
	f.busWorld.Edit(Writer, rewritten, "touched up")

	listed := f.thread(pull)
	verified := f.verify(listed...)
	for ref, body := range map[forge.Ref]string{plain: "plain", inline: "inline"} {
		if got := verified[ref.Key()]; got.Body != body || got.Edited || got.Draft || len(got.Editors) != 0 {
			f.t.Errorf("authorship of %q = %+v", body, got)
		}
	}

	// A forge that names no editors cannot see an edit made in a comment's first second.
	got := verified[rewritten.Key()]
	comment := f.findComment(listed, rewritten)
	editIsDetectable := len(got.Editors) > 0 || comment.UpdatedAt.After(comment.CreatedAt)
	missesEdit := editIsDetectable && !got.Edited
	if got.Body != "touched up" || omitsEditor(got, Owner) || missesEdit {
		f.t.Errorf("authorship of a rewritten comment = %+v", got)
	}

	requests := f.countRequests(func() { verified = f.verify() })
	if requests != 0 || len(verified) != 0 {
		f.t.Errorf("verifying nothing gave %d requests and %+v", requests, verified)
	}

	// A comment that was deleted after it was listed must not make the others fail.
	f.busWorld.Delete(rewritten)
	if _, ok := f.verify(listed...)[plain.Key()]; !ok {
		f.t.Error("a deleted comment hid another")
	}
}

// omitsEditor reports whether the forge names a comment's editors but leaves that user out.
func omitsEditor(authorship forge.Authorship, editor User) bool {
	return len(authorship.Editors) > 0 && !slices.Contains(authorship.Editors, string(editor))
}

// checkMarks requires Mark to add one 👀 however often it is called, and Marked to count only the client's
// own. A 👀 must not look like an edit.
func checkMarks(f *fixture) {
	pull := f.busWorld.OpenPull(Owner, "Marks", "marks")
	plain := f.busWorld.Comment(Owner, pull, "plain")
	inline := f.busWorld.InlineComment(Reviewer, pull, "inline")
	theirs := f.busWorld.Comment(Owner, pull, "theirs")
	bare := f.busWorld.Comment(Owner, pull, "bare")
	f.busWorld.React(Reviewer, theirs)
	before := f.thread(pull)
	for _, ref := range []forge.Ref{plain, inline, plain} {
		f.must(f.client.Bus.Mark(f.ctx, f.repo, f.findComment(before, ref).Ref))
		if got := f.busWorld.Eyes(ref); !slices.Equal(got, []User{Writer}) {
			f.t.Errorf("👀 on %s by %q, want %s", ref.URL, got, Writer)
		}
	}

	after := f.thread(pull)
	marked, err := f.client.Bus.Marked(f.ctx, f.repo, after)
	f.must(err)
	if !marked[plain.Key()] || !marked[inline.Key()] || marked[theirs.Key()] || marked[bare.Key()] {
		f.t.Errorf("Marked = %v, want only %s and %s", marked, plain.Key(), inline.Key())
	}
	if c := f.findComment(after, plain); c.Edited || !c.UpdatedAt.Equal(f.findComment(before, plain).UpdatedAt) {
		f.t.Errorf("a 👀 passes for an edit: %+v", c)
	}

	f.busWorld.Delete(bare)
	err = f.client.Bus.Mark(f.ctx, f.repo, f.findComment(after, bare).Ref)
	f.wantError("marking a deleted comment", err, forge.NotFound)
}

func checkMarkedBy(f *fixture) {
	lister, ok := f.client.Bus.(forge.MarkLister)
	if !ok {
		f.t.Skip("this adapter does not list who has marked a comment")
	}
	wantMarks := func(comment forge.Ref, want ...string) {
		f.t.Helper()
		got, err := lister.MarkedBy(f.ctx, f.repo, comment)
		f.must(err)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			f.t.Errorf("MarkedBy(%s) = %q, want %q", comment.URL, got, want)
		}
	}

	pull := f.busWorld.OpenPull(Owner, "Marked by", "marked-by")
	plain := f.busWorld.Comment(Owner, pull, "plain")
	inline := f.busWorld.InlineComment(Reviewer, pull, "inline")
	comments := []forge.Ref{plain, inline}
	if _, ok := f.client.Bus.(forge.ReviewLister); ok {
		f.busWorld.Review(Reviewer, pull, JustComment, "summary")
		comments = append(comments, f.summaries(pull)[pull][0].Ref)
	}
	for _, comment := range comments {
		wantMarks(comment)
		f.busWorld.React(Reviewer, comment)
		f.must(f.client.Bus.Mark(f.ctx, f.repo, comment))
		wantMarks(comment, string(Reviewer), string(Writer))

		f.busWorld.Delete(comment)
		_, err := lister.MarkedBy(f.ctx, f.repo, comment)
		f.wantError("listing the 👀 of a deleted comment", err, forge.NotFound)
	}
}

func checkLocked(f *fixture) {
	issue := f.busWorld.OpenIssue(Owner, "Locked")
	comment := f.busWorld.Comment(Owner, issue, "before the lock")
	f.busWorld.Lock(issue)
	reader := f.clientFor(Reader)
	f.wantError("a 👀 on a locked thread", reader.Bus.Mark(f.ctx, f.repo, comment), forge.Forbidden)
	_, err := reader.Threads.Post(f.ctx, f.repo, forge.Draft{Number: issue, Body: "after the lock"})
	f.wantError("a post to a locked thread", err, forge.Forbidden)
	f.wantBodies(f.busWorld.Bodies(issue), "before the lock")
}

func (f *fixture) wantLabels(number int, want ...string) {
	f.t.Helper()
	if got := slices.Sorted(slices.Values(f.busWorld.Labels(number))); !slices.Equal(got, want) {
		f.t.Errorf("labels of #%d = %q, want %q", number, got, want)
	}
}

// checkLabels requires adding and removing a label to be repeatable, and to leave other labels alone.
func checkLabels(f *fixture) {
	const waiting, blocked = "agent/awaiting-reply", "agent/blocked"
	issue := f.busWorld.OpenIssue(Owner, "Labels")
	pull := f.busWorld.OpenPull(Owner, "Labels", "labels")

	for _, number := range []int{issue, pull} {
		f.busWorld.Label(number, "bug")
		for _, label := range []string{waiting, blocked, waiting} {
			f.must(f.client.Bus.AddLabel(f.ctx, f.repo, number, label))
		}
		f.wantLabels(number, waiting, blocked, "bug")

		for _, label := range []string{waiting, waiting, "agent/never-made"} {
			f.must(f.client.Bus.RemoveLabel(f.ctx, f.repo, number, label))
		}
		f.wantLabels(number, blocked, "bug")
	}

	err := f.client.Bus.AddLabel(f.ctx, f.repo, missingNumber, waiting)
	f.wantError("labelling an unknown item", err, forge.NotFound)
}

func checkExists(f *fixture) {
	head := f.busWorld.Push(f.busWorld.OpenPull(Owner, "Exists", "exists"))
	f.busWorld.OpenPull(Owner, "Nested", "topic/nested")
	for _, c := range []struct {
		ref, path string
		want      bool
	}{
		{"", "", true},
		{"exists", "", true},
		{head, "", true},
		{"exists", "exists.txt", true},
		{head, "exists.txt", true},
		{"topic/nested", "", true},
		{"topic/nested", "topic", true},
		{"topic/nested", "topic/nested.txt", true},
		{"", "exists.txt", false},
		{"exists", "absent #1?.txt", false},
		{"absent", "", false},
		{"absent", "exists.txt", false},
	} {
		if got, err := f.client.Bus.Exists(f.ctx, f.repo, c.ref, c.path); got != c.want || err != nil {
			f.t.Errorf("Exists(%q, %q) = %t, %v; want %t", c.ref, c.path, got, err, c.want)
		}
	}
}

// checkRename requires reads and writes under the old name to work after a rename. Most calls get a new
// client, so that each has to follow the redirect itself.
func checkRename(f *fixture) {
	pull := f.busWorld.OpenPull(Owner, "Rename", "rename")
	before, err := f.client.Account.Resolve(f.ctx, f.repo)
	f.must(err)
	name := f.repo.Name + "-renamed"
	f.busWorld.Rename(name)

	after, err := f.clientFor(Writer).Account.Resolve(f.ctx, f.repo)
	if err != nil || after.ID != before.ID || after.Repo.Name != name {
		f.t.Errorf("Resolve = %+v, %v; want %s with the id %s", after, err, name, before.ID)
	}

	posted, err := f.clientFor(Writer).Threads.Post(f.ctx, f.repo, forge.Draft{Number: pull, Body: "after the rename"})
	f.must(err)
	f.wantBodies(f.busWorld.Bodies(pull), "after the rename")

	f.must(f.clientFor(Writer).Bus.Mark(f.ctx, f.repo, posted.Ref))
	if got := f.busWorld.Eyes(posted.Ref); !slices.Equal(got, []User{Writer}) {
		f.t.Errorf("👀 by %q, want %s", got, Writer)
	}

	f.must(f.clientFor(Writer).Bus.AddLabel(f.ctx, f.repo, pull, "agent/blocked"))
	f.wantLabels(pull, "agent/blocked")
	f.must(f.clientFor(Writer).Bus.RemoveLabel(f.ctx, f.repo, pull, "agent/blocked"))
	f.wantLabels(pull)

	comments := newFeedReader(f, f.client.Bus.Comments)
	comments.cursor.Since = posted.UpdatedAt
	f.findComment(comments.read(), posted.Ref)
	if got := f.snapshot(pull); got.RepoID != before.ID {
		f.t.Errorf("the repository's id went from %s to %s", before.ID, got.RepoID)
	}
}
