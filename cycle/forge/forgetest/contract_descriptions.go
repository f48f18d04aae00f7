package forgetest

import (
	"slices"

	"gh-monitor/cycle/forge"
)

// descriptionWorld returns the World, or skips the check if its items have no descriptions.
func (f *fixture) descriptionWorld() DescriptionWorld {
	w, ok := f.world.(DescriptionWorld)
	if !ok {
		f.t.Skip("this world has no descriptions")
	}
	return w
}

func descriptionsOf(items []forge.Item) (descriptions []forge.Comment) {
	for _, item := range items {
		descriptions = append(descriptions, item.Description())
	}
	return descriptions
}

func checkDescriptions(f *fixture) {
	const body = "builder: look at this\n\nand at that"
	ref := f.descriptionWorld().OpenDescribed(Reviewer, "Described", body)
	described := f.wantComment([]forge.Comment{f.item(ref.Number).Description()}, ref, Reviewer, body)

	changed, err := f.client.Bus.Items(f.ctx, f.repo, forge.Cursor{Since: described.CreatedAt})
	f.must(err)
	f.wantComment(descriptionsOf(changed.Rows), ref, Reviewer, body)
	open, err := f.client.Bus.OpenItems(f.ctx, f.repo, 0)
	f.must(err)
	f.wantComment(descriptionsOf(open), ref, Reviewer, body)
	if lister, ok := f.client.Bus.(forge.StepLister); ok {
		step, err := lister.OpenItemsStep(f.ctx, f.repo, 0, "")
		f.must(err)
		f.wantComment(descriptionsOf(step.Rows), ref, Reviewer, body)
	}

	reply := f.post(forge.Draft{Number: ref.Number, Body: "done", ReplyTo: &ref})
	if reply.Kind != forge.Conversation {
		f.t.Errorf("a reply to a description is of kind %s", reply.Kind)
	}
	f.wantBodies(bodiesOf(f.thread(ref.Number)), "done")
	got := f.verify(f.item(ref.Number).Description())[ref.Key()]
	if got.Body != body || got.Edited || len(got.Editors) > 0 {
		f.t.Errorf("authorship of a description that was only answered = %+v", got)
	}
}

func checkEditedDescriptions(f *fixture) {
	w := f.descriptionWorld()
	issue := w.OpenDescribed(Writer, "Edited", "original")
	pull := w.Description(w.OpenPull(Writer, "Edited", "edited"))

	for _, ref := range []forge.Ref{issue, pull} {
		w.Edit(Owner, ref, "rewritten")
		w.Edit(Writer, ref, "touched up")

		described := f.item(ref.Number).Description()
		got := f.verify(described)[ref.Key()]
		missesEdit := len(got.Editors) > 0 && !got.Edited
		if got.Body != "touched up" || missesEdit || omitsEditor(got, Owner) {
			f.t.Errorf("authorship of a rewritten description = %+v", got)
		}

		changed, err := f.client.Bus.Items(f.ctx, f.repo, forge.Cursor{Since: described.UpdatedAt})
		f.must(err)
		f.wantComment(descriptionsOf(changed.Rows), ref, Writer, "touched up")
	}
}

func checkMarkedDescriptions(f *fixture) {
	w := f.descriptionWorld()
	issue := w.OpenDescribed(Owner, "Marked", "mine")
	theirs := w.OpenDescribed(Owner, "Not marked", "theirs")
	pull := w.Description(w.OpenPull(Owner, "Marked", "marked-description"))
	w.React(Reviewer, theirs)
	for _, ref := range []forge.Ref{issue, pull, issue} {
		f.must(f.client.Bus.Mark(f.ctx, f.repo, ref))
		if got := w.Eyes(ref); !slices.Equal(got, []User{Writer}) {
			f.t.Errorf("👀 on %s by %q, want %s", ref.URL, got, Writer)
		}
	}

	items := []forge.Item{f.item(issue.Number), f.item(pull.Number), f.item(theirs.Number)}
	marked, err := f.client.Bus.Marked(f.ctx, f.repo, descriptionsOf(items))
	f.must(err)
	if !marked[issue.Key()] || !marked[pull.Key()] || marked[theirs.Key()] {
		f.t.Errorf("Marked = %v, want only %s and %s", marked, issue.Key(), pull.Key())
	}
	if lister, ok := f.client.Bus.(forge.MarkLister); ok {
		got, err := lister.MarkedBy(f.ctx, f.repo, theirs)
		if err != nil || !slices.Equal(got, []string{string(Reviewer)}) {
			f.t.Errorf("MarkedBy = %q, %v; want %s", got, err, Reviewer)
		}
	}

	absent := forge.Item{Number: missingNumber}.Description().Ref
	f.wantError("marking the description of an unknown item", f.client.Bus.Mark(f.ctx, f.repo, absent), forge.NotFound)
}
