package forgetest

import "gh-monitor/cycle/forge"

// checkCommentedCode requires each thread, and each inline comment that could be a message, to quote its line.
func checkCommentedCode(f *fixture) {
	number := f.world.OpenPull(Owner, "Code", "code")
	first := f.world.InlineComment(Reviewer, number, "first")
	second := f.world.InlineComment(Reviewer, number, "second")
	answer := f.world.InlineReply(Owner, second, "answer")
	want := map[string]forge.CodeLine{
		first.Key():  {Path: "code.txt", Line: 1, Code: "line 1"},
		second.Key(): {Path: "code.txt", Line: 2, Code: "line 2"},
		answer.Key(): {Path: "code.txt", Line: 2, Code: "line 2"},
	}

	threads := f.discussion(number).Threads
	if len(threads) != 2 {
		f.t.Errorf("threads = %+v, want two", threads)
	}
	for _, thread := range threads {
		got := forge.CodeLine{Path: thread.Path, Line: thread.Line, Code: thread.Code}
		if got != want[thread.First] {
			f.t.Errorf("the thread of %s is on %+v, want %+v", thread.First, got, want[thread.First])
		}
	}
	if f.client.Bus == nil {
		return
	}

	lists := map[string][]forge.Comment{
		"Thread":         f.thread(number),
		"InlineComments": newFeedReader(f, f.client.Bus.InlineComments).read(),
	}
	for name, comments := range lists {
		for _, ref := range []forge.Ref{first, second, answer} {
			if got := f.findComment(comments, ref); got.On != want[ref.Key()] {
				f.t.Errorf("%s has %q on %+v, want %+v", name, got.Body, got.On, want[ref.Key()])
			}
		}
	}
}
